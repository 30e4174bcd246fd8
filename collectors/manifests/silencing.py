"""A comment silences one rule at one field: `# watchkeeper: ignore RULE -- REASON`."""

import re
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


class Silenced(NamedTuple):
    finding: ManifestFinding
    reason: str


class Comments:
    """This gathers every file's comments. Each covers one field, and all that is under it."""

    def __init__(self) -> None:
        # These say why a comment silences nothing.
        self.faults: list[ManifestFinding] = []
        self._reasons: dict[tuple[str, str, int | None], str] = {}

    def reason_for(self, found: ManifestFinding) -> str | None:
        return self._reasons.get((found.file, found.rule, found.line))

    def read(self, document: Document, file: str) -> None:
        if _MARKER.encode() not in document.data:
            return
        lines = re.split(f"[{LINE_BREAKS}]", document.data.decode().removesuffix("\n"))
        waiting: dict[str, str] = {}
        for index, line in enumerate(lines):
            if _MARKER in line and (comment := _comment_in(line)):
                waiting |= self._parse(comment["words"], file, document.lines.in_file(index + 1))
            if waiting and _has_content(line):
                for number in map(document.lines.in_file, _field_from(lines, index)):
                    self._reasons |= {(file, rule, number): it for rule, it in waiting.items()}
                waiting = {}

    def _parse(self, text: str, file: str, line: int) -> dict[str, str]:
        """Return the comment's rule with its reason, or note its fault and return nothing."""
        words = _WORDS.fullmatch(text.strip())
        if words is None:
            fault = "it names no rule"
        elif not any(words["rule"] in checker.rules for checker in checkers.values()):
            fault = f"there is no rule {words['rule']}"
        elif not words["reason"]:
            fault = "it gives no reason"
        else:
            return {words["rule"]: words["reason"]}
        remark = BAD_IGNORE, Effect.IGNORED, f"This comment silences nothing, as {fault}.", _FORM
        self.faults.append(ManifestFinding(file, line, "comment", "", *remark))
        return {}


def _comment_in(line: str) -> re.Match[str] | None:
    comment = _COMMENT.search(line)
    if comment and any(it.start() < comment.start() < it.end() for it in _QUOTED.finditer(line)):
        return None
    return comment


def _field_from(lines: list[str], start: int) -> range:
    """Return the numbers of the lines of the field that starts at this index."""
    end, depth, is_key = start + 1, _indent(lines[start]), not _is_item(lines[start])
    while end < len(lines):
        # A list's dashes may be as far left as the key that holds the list.
        line = lines[end]
        if _has_content(line) and _indent(line) + (is_key and _is_item(line)) <= depth:
            break
        end += 1
    return range(start + 1, end + 1)


def _is_item(line: str) -> bool:
    return line.lstrip().startswith("- ")


def _has_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#") and not line.startswith("---")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
