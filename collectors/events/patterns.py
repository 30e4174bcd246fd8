"""This module masks the names, numbers and ids in a message, so that like events group together."""

import re
import string
from typing import NamedTuple

# Raise this with any change to the patterns that come out. Upkeep then redoes the stored ones.
VERSION = 1
MAX_TEMPLATE = 240
_IN_NAMES = frozenset(string.ascii_letters + string.digits + "-")
_COMBINED = "(combined from similar events): "

# Kubernetes makes suffixes without vowels, 0, 1 or 3, so they can be told from words.
GENERATED = "[bcdfghjklmnpqrstvwxz24-9]"
_MASKS = {
    "suffix": rf"(?<=-)(?!https\b)(?:{GENERATED}{{6,10}}(?:-{GENERATED}{{5}})?|{GENERATED}{{5}})"
    r"(?![a-z\d])",
    "time": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z| ?[+-]\d\d:?\d\d(?: [A-Z]{3,4})?)?",
    "id": r"[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|(?=[a-f]*\d)[0-9a-f]{8,}(?![a-z\d])",
    "address": r"\d{1,3}(?:\.\d{1,3}){3}(?::\d+|/\d+)?|\[[0-9a-f]*:[0-9a-f:]+\](?::\d+)?"
    r"|[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){3,7}(?:/\d+)?",
    "node": r"ip(?:-\d{1,3}){4}(?:\.[a-z0-9-]+)*",
    "duration": r"(?:\d+(?:\.\d+)?(?:ns|µs|us|ms|s|m|h))+(?![A-Za-z\d])",
    "n": r"\d+(?:\.\d+)*",
}
_MASK = re.compile(
    "(?<![A-Za-z0-9])(?:" + "|".join(f"(?P<{name}>{rule})" for name, rule in _MASKS.items()) + ")"
)

_OPERATOR = re.compile(r"Status for (?:cluster)?operator[/ ](\S+) changed: ")
_TRANSITION = re.compile(r"(?:^|,)(\w+) (?:changed from \w+ to|set to) (True|False|Unknown)\b")
_TROUBLE = {("Degraded", "True"), ("Available", "False")}


class Shape(NamedTuple):
    """Events with one shape have one pattern. The template is the masked message."""

    reason: str
    kind: str
    problem: bool
    template: str


def shape_of(type: str, reason: str, kind: str, namespace: str, name: str, message: str) -> Shape:
    message = message.removeprefix(_COMBINED)
    if operator := _OPERATOR.match(message):
        # OpenShift reports these as Normal, with pages of quoted detail after each condition.
        changes = _TRANSITION.findall(message[operator.end() :])
        trouble = [change for change in changes if change in _TROUBLE]
        said = ", ".join(map("=".join, sorted(trouble or changes))) or "only a message changed"
        template = f"Operator {operator[1]}: {said}"[:MAX_TEMPLATE]
        return Shape(reason, kind, type == "Warning" or bool(trouble), template)
    message = _without(_without(message, name, "<name>"), namespace, "<namespace>")
    return Shape(reason, kind, type == "Warning", mask(message))


def _without(message: str, name: str, stand_in: str) -> str:
    """Replace a name where it stands whole, and not as a piece of a longer one."""
    if len(name) < 3 or name not in message:
        return message
    result, *pieces = message.split(name)
    for piece in pieces:
        whole = result[-1:] not in _IN_NAMES and piece[:1] not in _IN_NAMES
        result += (stand_in if whole else name) + piece
    return result


def mask(message: str) -> str:
    masked = _MASK.sub(lambda match: f"<{match.lastgroup}>", message[: 4 * MAX_TEMPLATE])
    masked = " ".join(masked.split())
    return masked if len(masked) <= MAX_TEMPLATE else masked[:MAX_TEMPLATE] + "…"
