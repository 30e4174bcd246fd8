"""This module masks the values that differ at each observation, though nothing has changed.

A value's form never decides this: an expiry is a time too, a timeout is a duration, and a volume's
name is a UUID. The words around it must say what it is.
"""

import re
from typing import NamedTuple

# The lookahead keeps this from matching part of a MAC address.
_CLOCK = r"\d\d:\d\d:\d\d(?!:?[\da-f])(?:[.,]\d{1,9})?"
_TIME = (
    rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ]|[a-z]{{3}}, \d\d [a-z]{{3}} \d{{4}} )?{_CLOCK}"
    r"(?:Z| ?[+-]\d\d:?\d\d)?(?: UTC| GMT)?(?: m=\+[\d.]{1,24})?"
)
_DURATION = (
    r"(?:\d{1,12}(?:\.\d{1,9})?"
    r"(?:[nuµm]s|[smhd]| (?:millisecond|second|minute|hour|day)s?)){1,4}(?![\w-])"
)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
_ADDRESS = r"(?:\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:]{2,39}\]):"
_HIGH_PORT = r"(?:3276[89]|327[7-9]\d|32[89]\d\d|3[3-9]\d{3}|[45]\d{4}|6[0-5]\d{3})\b"
_IS = r"""[\s:="']{1,4}"""
_OBSERVED = (
    r"checked|observed|evaluated|audited|scanned|probed|polled|measured|sampled|detected|reported"
    r"|seen|reconciled|current time(?: is)?|last (?:check|scan|audit|evaluation|probe)"
)
_OBSERVATION = r"as of|(?:check|scan|audit|evaluation|probe|observation|heartbeat) ?time(?:stamp)?"
_LASTING = (
    r"pending|waiting|waited|not ready|not available|unavailable|unreachable|unhealthy|degraded"
    r"|failing|failed|down|stuck|running|missing|progressing|terminating|noncompliant"
)
_FOUND = (
    r"failed|failure|error|occurred|refused|denied|exceeded|timed out|check|found|missing"
    r"|as specified|not ready|unavailable|unreachable|unhealthy|degraded|is down"
)
_NOT_A_TICKET = "".join(
    rf"(?<!{word}[-_ ])" for word in ("change", "pull", "merge", "signing", "access", "service")
)
_PLACE = r"(?: (?:in namespace|on node) [\w.-]{1,253})?"
# A time or a duration beside one of these is a fact about the object, or a requirement.
_FIXED = re.compile(
    r"expir|\bvalid(?:ity)?\b|until|deadline|\bdue\b|renew|rotat|schedul|not ?after|not ?before"
    r"|maint|window|next|\bwill\b|\bmust\b|should|\bmay\b|allow|requir|expect"
    r"|\bmax|\bmin(?:imum)?\b|limit|thresh|creat|delet|start|\bend|backup|snapshot|reboot|upgrade"
    r"|cut-?off|sunset|retire|\beol\b|remov|deprecat|revok|effective|daily|nightly|weekly"
    r"|retention|retain|toler|evict|\bttl\b|\bgrace\b|configured"
)


class Cue(NamedTuple):
    """A cue is the words before and after a value that show it to be volatile."""

    before: str
    after: str = ""
    # A weak cue counts only in a clause with no word from `_FIXED`.
    is_weak: bool = False


class VolatileKind:
    def __init__(self, name: str, hint: str, value: str, *cues: Cue) -> None:
        """`hint` is a quick pattern for lower-case text. The cues are tried only if it matches."""
        self.name, self.hint = name, re.compile(hint)
        self.patterns = [
            (re.compile(f"({cue.before}){value}(?={cue.after})", re.IGNORECASE), cue.is_weak)
            for cue in cues
        ]


_KINDS = [
    VolatileKind(
        "time",
        r":\d\d:",
        _TIME,
        # "Is scanned at" and "must be scanned at" give a schedule.
        Cue(rf"\b(?<!\bbe )(?<!\bis )(?<!\bare )(?:last ?)?(?:{_OBSERVED})(?: ?at| on)?{_IS}"),
        Cue(rf"\blast ?(?:{_OBSERVATION}){_IS}"),
        Cue(rf"\b(?:{_OBSERVATION}){_IS}", is_weak=True),
        Cue(rf"\b(?:{_FOUND}){_PLACE}\W{{1,3}}at ", is_weak=True),
        Cue(rf"(?:^|- |[(\[,] ?)(?:time|timestamp|ts){_IS}", is_weak=True),
        Cue(r"(?:^|- )\[", r"\]", is_weak=True),
        Cue(r"^", r":| (?:error|warn|info)", is_weak=True),
    ),
    VolatileKind(
        "duration",
        r"\d(?:[nuµm]?s\b|[mhd]\b| (?:mil|sec|min|hour|day))",
        _DURATION,
        Cue(rf"\b(?:took|elapsed(?: time)?|age){_IS}", is_weak=True),
        Cue(r"(?<![\w.])", r" (?:ago|elapsed)\b", is_weak=True),
        Cue(rf"\b(?:{_LASTING}|timed out|gave up) (?:for|after) ", is_weak=True),
        Cue(r"\b(?:completed|finished|responded|evaluated) in ", is_weak=True),
    ),
    VolatileKind(
        "UID",
        r"-[0-9a-f]{4}-",
        _UUID,
        # A "UUID" names a disk or a cluster, so another one is news.
        Cue(rf"\buid(?: in precondition| in object meta)?{_IS}"),
        # The kubelet writes a pod as pod_namespace(uid).
        Cue(r"_[a-z0-9-]{1,63}\(", r"\)"),
    ),
    VolatileKind(
        "resource version",
        r"r(?:esource[ _]?version|v\b)",
        r"\d++(?: \(\d++\))?",
        Cue(rf"\b(?:resource[ _]?version|rv){_IS}", r"(?![\w.]\w)"),
    ),
    VolatileKind(
        "port",
        r":\d{5}",
        _HIGH_PORT,
        Cue(_ADDRESS, rf" ?-> ?{_ADDRESS}"),
        Cue(rf"\b(?:connection|request|error) from {_ADDRESS}"),
    ),
    VolatileKind(
        "request ID",
        r"id\W",
        r"(?=[a-z-]{0,64}\d)[\w-]{8,128}+",
        Cue(rf"\b{_NOT_A_TICKET}(?:request|req|trace|correlation)[-_ ]?id{_IS}"),
    ),
]
_DIGIT = re.compile(r"\d")


def masked(text: str) -> tuple[str, set[str]]:
    """Return the text with each volatile value blanked, and the kinds of value that it held."""
    found: set[str] = set()
    if not _DIGIT.search(text):
        return text, found
    lower = text.lower()
    likely = [kind for kind in _KINDS if kind.hint.search(lower)]
    fixed = likely and _FIXED.search(lower)
    for kind in likely:
        for pattern, is_weak in kind.patterns:
            if not (is_weak and fixed):
                text, count = pattern.subn(f"\\1\0{kind.name}\0", text)
                if count:
                    found.add(kind.name)
    return text, found
