"""A comment silences one rule at one field: `# watchkeeper: ignore RULE -- REASON`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from collectors.manifests.checkers import checkers
from collectors.manifests.report import Effect, ManifestFinding
from collectors.manifests.splitting import LINE_BREAKS, Document

BAD_IGNORE = "bad-ignore"
RULES = {BAD_IGNORE: "A comment that should silence a rule lacks a known rule or a reason."}

_MARKER = "watchkeeper:"
_QUOTED = re.compile(r"""(?<!\w)(?:"(?:[^"\\]|\\.)*+"|'[^']*+')""")
_COMMENT = re.compile(rf"(?:^|\s)#\s*{_MARKER}\s*(?P<words>(?:ignore|disable).*)")
_WORDS = re.compile(r"ignore\s+(?P<rule>[\w-]*\w)(?:[\s:][-\s:\u2013\u2014]*(?P<reason>.*))?")
_FORM = "Write # watchkeeper: ignore RULE -- REASON."


class Silence(NamedTuple):
    """It covers one field's lines: its own, and those of all that is under it."""

    rule: str
    reason: str
    lines: range


class Silenced(NamedTuple):
    finding: ManifestFinding
    reason: str


def silences_in(document: Document, file: str) -> Iterator[Silence | ManifestFinding]:
    """Yield what each comment silences, or else a finding that says why it silences nothing."""
    if _MARKER.encode() not in document.data:
        return
    lines = re.split(f"[{LINE_BREAKS}]", document.data.decode())
    for index, line in enumerate(lines):
        if _MARKER not in line or not (comment := _comment_in(line)):
            continue
        words = _WORDS.fullmatch(comment["words"].strip())
        if words and not (fault := _fault_in(words["rule"], words["reason"])):
            first, last = map(document.lines.in_file, _covered(lines, index))
            yield Silence(words["rule"], words["reason"], range(first, last + 1))
        else:
            message = f"This comment silences nothing, as {fault if words else 'it names no rule'}."
            place = file, document.lines.in_file(index + 1), "comment", ""
            yield ManifestFinding(*place, BAD_IGNORE, Effect.IGNORED, message, _FORM)


def _comment_in(line: str) -> re.Match[str] | None:
    comment = _COMMENT.search(line)
    if comment and any(it.start() < comment.start() < it.end() for it in _QUOTED.finditer(line)):
        return None
    return comment


def _fault_in(rule: str, reason: str | None) -> str:
    if not any(rule in checker.rules for checker in checkers.values()):
        return f"there is no rule {rule}"
    return "" if reason else "it gives no reason"


def _covered(lines: list[str], index: int) -> tuple[int, int]:
    """Return the first and the last line of the field that a comment is beside, or above."""
    filled = (at for at in range(index, len(lines)) if _has_content(lines[at]))
    first = last = next(filled, index)
    depth = _indent(lines[first])
    for at in filled:
        # A list's dashes may be as far left as the key that holds the list.
        is_item = lines[at].lstrip().startswith("- ") and not lines[first].lstrip().startswith("- ")
        if _indent(lines[at]) + is_item <= depth:
            break
        last = at
    return first + 1, last + 1


def _has_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#") and not line.startswith("---")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
