"""This module defines the compliance states, and reads one from the start of a message."""

import re
from collections.abc import Iterable
from enum import StrEnum

_COMBINED = "(combined from similar events):"
# Some releases wrote the prefix twice.
_PREFIX = re.compile(r"((?:non)?compliant|pending|unknown); *(?:\1; *)?", re.IGNORECASE)


class State(StrEnum):
    """The states are listed worst first, the order in which a root policy sums up its replicas."""

    NONCOMPLIANT = "NonCompliant"
    PENDING = "Pending"
    UNKNOWN = "Unknown"
    COMPLIANT = "Compliant"


_OPENINGS = {"compliant": State.COMPLIANT, "pending": State.PENDING, "unknown;": State.UNKNOWN}
_NAMED = {state.value: state for state in State}


def named(name: str) -> State:
    return _NAMED.get(name, State.UNKNOWN)


def worst(states: Iterable[str]) -> State:
    present = set(states)
    return next((state for state in State if state in present), State.UNKNOWN)


def unwrapped(text: str) -> str:
    """Remove the prefix that the event recorder adds when it combines similar events."""
    return text.strip().removeprefix(_COMBINED).lstrip()


def split_state(text: str) -> tuple[State, str]:
    """Return a message's state and the rest of its text. As in ACM, the default is NonCompliant."""
    text = unwrapped(text)
    opening = text[:10].lower()
    state = next((s for word, s in _OPENINGS.items() if opening.startswith(word)), None)
    prefix = _PREFIX.match(text)
    return state or State.NONCOMPLIANT, text[prefix.end() :] if prefix else text
