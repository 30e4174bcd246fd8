"""Values that differ each time something is observed, though nothing has changed.

The look of a value never decides: an expiry is a time too, a timeout a duration and a volume's
name a UUID. The words around it must say what it is.
"""

import re
from typing import NamedTuple

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_TIME = (
    rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ]|[a-z]{{3}}, \d\d [a-z]{{3}} \d{{4}} )?{_CLOCK}"
    r"(?:Z| ?[+-]\d\d:?\d\d)?(?: UTC| GMT)?(?: m=\+[\d.]{1,24})?"
)
_DURATION = (
    r"(?:\d{1,12}(?:\.\d{1,9})?"
    r"(?:[nuµm]s|[smhd]| (?:millisecond|second|minute|hour|day)s?)){1,4}\b"
)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
_ADDRESS = r"(?:\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:]{2,39}\]):"
_HIGH_PORT = r"(?:3276[89]|327[7-9]\d|32[89]\d\d|3[3-9]\d{3}|[45]\d{4}|6[0-5]\d{3})\b"
_IS = r"""[\s:="']{1,4}"""
_OBSERVED = (
    r"checked|observed|evaluated|audited|scanned|probed|polled|measured|sampled|detected|reported"
    r"|seen|reconciled|as of|current time(?: is)?|last (?:check|scan|audit|evaluation|probe)"
    r"|(?:check|scan|audit|evaluation|probe|observation|heartbeat) ?time(?:stamp)?"
)
_LASTING = (
    r"pending|waiting|waited|ready|available|unavailable|unreachable|unhealthy|degraded|failing"
    r"|failed|down|stuck|running|missing|progressing|terminating|noncompliant"
)
# A time or a duration beside one of these is a fact about the object, or a requirement.
_FIXED = re.compile(
    r"expir|\bvalid(?:ity)?\b|until|deadline|\bdue\b|renew|rotat|schedul|not ?after|not ?before"
    r"|maint|window|next|\bwill\b|\bmust\b|should|\bmay\b|allow|requir|expect"
    r"|\bmax|\bmin(?:imum)?\b|limit|thresh|creat|delet|start|\bend|backup|snapshot|reboot|upgrade"
    r"|cut-?off|sunset|retire|\beol\b",
    re.IGNORECASE,
)


class Mask(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    # The cue is weak, so it counts only in a clause with no word from `_FIXED`.
    wary: bool


def _mask(name: str, before: str, value: str, after: str = "", wary: bool = False) -> Mask:
    return Mask(name, re.compile(f"({before}){value}(?={after})", re.IGNORECASE), wary)


_MASKS = [
    _mask("time", rf"\b(?:last ?)?(?:{_OBSERVED})(?: ?at| on)?{_IS}", _TIME),
    _mask("time", rf"(?:^|[(\[,] ?|\b(?=ts))(?:time|timestamp|ts){_IS}", _TIME, wary=True),
    _mask("time", r"^\[?|\s[\[(]", _TIME, wary=True),
    # "at" after a verb dates what that verb says: "revoked at", "opens at".
    _mask(
        "time",
        r"(?:(?<!ed)(?<!en)(?<!s)|failed|occurred|refused|denied|specified)\b\W{1,3}at ",
        _TIME,
        wary=True,
    ),
    _mask("duration", rf"\b(?:took|elapsed(?: time)?|latency|age){_IS}", _DURATION, wary=True),
    _mask("duration", r"(?<![\w.])", _DURATION, r" (?:ago|elapsed)\b", wary=True),
    _mask("duration", rf"\b(?:{_LASTING}|timed out|gave up) (?:for|after) ", _DURATION, wary=True),
    _mask("duration", r"\b(?:completed|finished|responded|evaluated) in ", _DURATION, wary=True),
    _mask("UID", rf"\bu?uid(?: in precondition| in object meta)?{_IS}", _UUID),
    _mask("UID", r"\w\(", _UUID, r"\)"),
    _mask(
        "resource version",
        rf"\b(?:resource[ _]?version|rv){_IS}",
        r"\d++(?: \(\d++\))?",
        r"(?![\w.]\w)",
    ),
    _mask("port", _ADDRESS, _HIGH_PORT, r" ?->"),
    _mask("port", rf"\b(?:connection|request|error) from {_ADDRESS}", _HIGH_PORT),
    _mask(
        "request ID",
        rf"\b(?:request|req|trace|correlation)[-_ ]?id{_IS}",
        r"(?=[a-z-]{0,64}\d)[\w-]{4,128}+",
    ),
]
# Most clauses hold none of these, and are spared the rules.
_WORTH_A_LOOK = re.compile(
    r":\d\d|\d(?:[nuµm]?s|[mhd])\b|\d (?:mil|sec|min|hour|day)|-[0-9a-f]{4}-"
    r"|(?:request|req|trace|correlation)[-_ ]?id|resource[ _]?version|\brv\b"
)


def masked(text: str) -> tuple[str, set[str]]:
    """The text with each volatile value blanked, and the kinds of value that it held."""
    found: set[str] = set()
    if not _WORTH_A_LOOK.search(text.lower()):
        return text, found
    fixed = _FIXED.search(text)
    for mask in _MASKS:
        if not (mask.wary and fixed):
            text, count = mask.pattern.subn(f"\\1\0{mask.name}\0", text)
            if count:
                found.add(mask.name)
    return text, found
