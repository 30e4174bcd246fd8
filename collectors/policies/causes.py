"""This module gives a compliance event its cause, by comparing it with the event before it."""

from collections.abc import Sequence
from enum import StrEnum

from collectors.policies.messages.meaning import Fingerprint, Meaning

RECENT_MEANINGS = 5


class Cause(StrEnum):
    FIRST = "first"
    FLIP = "flip"
    UNCOMPARABLE = "uncomparable"
    REPEAT = "repeat"
    REORDERED = "reordered"
    EQUIVALENT = "equivalent"
    VOLATILE = "volatile"
    RECURRING = "recurring"
    CHANGED = "changed"


NOISE = frozenset({Cause.REPEAT, Cause.REORDERED, Cause.EQUIVALENT, Cause.VOLATILE})

EXPLANATIONS = {
    Cause.FIRST: "Nothing earlier is known",
    Cause.FLIP: "The state changed",
    Cause.UNCOMPARABLE: "One of the two messages was truncated",
    Cause.REPEAT: "The same text again",
    Cause.REORDERED: "The same clauses and list items in another order",
    Cause.EQUIVALENT: "The same OLM conflict, explained by another rule",
    Cause.VOLATILE: "Only a time of observation, a duration, a port or an ID differs",
    Cause.RECURRING: "Back to something that was said recently",
    Cause.CHANGED: "Something new",
}


def cause_of(now: Fingerprint, before: Fingerprint | None, recent: Sequence[Meaning] = ()) -> Cause:
    if before is None:
        return Cause.FIRST
    same = now.meaning.same_as(before.meaning)
    fits = (
        (Cause.FLIP, now.state != before.state),
        (Cause.UNCOMPARABLE, now.truncated or before.truncated),
        (Cause.REPEAT, now.text == before.text),
        (Cause.REORDERED, now.wording == before.wording),
        (Cause.EQUIVALENT, same and now.conflict == before.conflict),
        (Cause.VOLATILE, same),
        (Cause.RECURRING, any(map(now.meaning.same_as, recent))),
    )
    return next((cause for cause, holds in fits if holds), Cause.CHANGED)


def remember(meaning: Meaning, recent: Sequence[Meaning]) -> list[Meaning]:
    """Return the recent meanings with this one added, newest first."""
    return [meaning, *(each for each in recent if not meaning.same_as(each))][:RECENT_MEANINGS]
