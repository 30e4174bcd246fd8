"""This module splits the messages of ConfigurationPolicy, Gatekeeper and others into clauses."""

import re

from collectors.policies.messages.clauses import Clause, matched, plain

_NAMES = r"[^\s,\[\]]++(?:, [^\s,\[\]]++)*+"
_OUTCOME = (
    r"(?:found but not as specified|found as specified|not found|found|missing as expected|missing"
    r"|(?:was|were) (?:created|updated|deleted) successfully)"
)
_VERDICT = re.compile(r"(?:violation|notification) - ")
_NEXT_VERDICT = re.compile(r"; (?=(?:violation|notification) - )")
_STATEMENT = re.compile(
    rf"(?P<resource>\S++) (?:\[(?P<items>{_NAMES})\] )?{_OUTCOME}"
    rf"(?: in namespace (?P<namespace>\S++)| in namespaces: (?P<places>{_NAMES}))?"
)
# Older releases name the resource once, list its places, and may close with one verdict on all.
_OLD_OPENING = re.compile(r"\S++ (?:(?:not found|found|exist and should be deleted): )?")
_OLD_PLACE = re.compile(rf"(?:\[(?P<items>{_NAMES})\] ?)?(?:in namespace \S++ ?)?{_OUTCOME}?")
_OLD_CLOSING = re.compile(
    r" (?:as specified|missing as expected), therefore this Object template is compliant\Z"
)

_ACTION = r"(?:deny|warn|dryrun|scoped) - "
_VIOLATION = re.compile(_ACTION)
_NEXT_VIOLATION = re.compile(rf"(?<=\)); (?={_ACTION})")

_REFERS_TO_ANOTHER = re.compile(
    r"\b(?:then|else|otherwise|instead|except|unless|therefore|first|next|finally|previously|now"
    r"|it|they|this|these|those|which|former|latter)\b|^(?:and|or|but|so|not|in|on|for|to|from) ",
    re.IGNORECASE,
)


def configuration(body: str) -> list[Clause] | None:
    if not _VERDICT.match(body):
        return None
    clauses = []
    for part in _NEXT_VERDICT.split(body):
        verdict, dash, text = part.partition(" - ")
        lead = verdict + dash
        clauses += _statements(lead, text) or _old_statements(lead, text) or [plain(part)]
    return clauses


def _statements(lead: str, text: str) -> list[Clause] | None:
    matches = [_STATEMENT.fullmatch(piece) for piece in text.split("; ")]
    return [matched(match, lead) for match in matches if match] if all(matches) else None


def _old_statements(lead: str, text: str) -> list[Clause] | None:
    """Return a clause for each place, with the opening and closing words that they share."""
    opening, closing = _OLD_OPENING.match(text), _OLD_CLOSING.search(text)
    if not opening or len(opening[0]) > 300:
        return None
    places = text[opening.end() : closing.start() if closing else None]
    matches = [_OLD_PLACE.fullmatch(piece) for piece in places.split("; ")]
    if not all(matches):
        return None
    tail = closing[0] if closing else ""
    clauses = [matched(match, lead + opening[0]) for match in matches if match]
    return [each._replace(text=each.text + tail, frame=each.frame + tail) for each in clauses]


def objects_named(clause: Clause) -> set[str]:
    """Return the objects in a ConfigurationPolicy's clause, as in `configmaps shop/settings`."""
    match = _STATEMENT.fullmatch(clause.text.partition(" - ")[2])
    if not match or not match["items"]:
        return set()
    places = (match["places"] or match["namespace"] or "").split(", ")
    return {
        f"{match['resource']} {place}/{name}" if place else f"{match['resource']} {name}"
        for place in places[:30]
        for name in match["items"].split(", ")[:30]
    }


def gatekeeper(body: str) -> list[Clause] | None:
    if not _VIOLATION.match(body):
        return None
    return [plain(violation) for violation in _NEXT_VIOLATION.split(body)]


def other(body: str) -> list[Clause]:
    """Split any other text at its semicolons. The parts may move only if each stands by itself."""
    parts = body.split("; ")
    # Where only some parts have a heading, the others belong under it.
    free = len({": " in part for part in parts}) == 1 and all(map(_stands_alone, parts))
    return [plain(part, pinned=not free) for part in parts]


def _stands_alone(part: str) -> bool:
    closed = all(part.count(left) == part.count(right) for left, right in ("()", "[]", "{}"))
    unquoted = part.count('"') % 2 == 0 and part.count("`") % 2 == 0
    return closed and unquoted and part.count(" ") >= 2 and not _REFERS_TO_ANOTHER.search(part)
