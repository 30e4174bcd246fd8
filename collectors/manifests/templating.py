"""This finds what a template fills in, and masks Go's actions so that the rest can be parsed."""

import re
from dataclasses import dataclass, field
from typing import Any

from collectors.formats.safeyaml import MappingNode, Node, ScalarNode
from collectors.manifests.fields import FieldPath, search

TEMPLATED = "templated"
MASK = "__template__"
# Flux, envsubst and OpenShift's Templates fill in ${NAME}. It may have a default: ${NAME:=1}.
VARIABLE = re.compile(r"\$\{(?:\w[^{}\n]*+|\{\w+\})\}")
PLACEHOLDER = re.compile(rf"{VARIABLE.pattern}|\{{\{{|{MASK}")
_PLACEHOLDER_STARTS = b"{{", b"$", MASK.encode()
_JSON_STRING_OR_WORD = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\w.+-]++')

# The hub's actions come first, as they may lie inside the managed cluster's.
_ACTIONS = [
    re.compile(r"\{\{hub-?(?P<code>(?:(?!hub\}\}).)*+)(?:hub\}\}|\Z)", re.DOTALL),
    re.compile(r"\{\{-?(?P<code>(?:(?!\}\}).)*+)(?:\}\}|\Z)", re.DOTALL),
]
# While the text is masked, one control character stands for each action, or for a line break in it.
_BREAK, _OUTPUT, _IF, _LOOP, _END, _SILENT = "\x01\x02\x03\x04\x05\x06"
_MARKS = re.compile(f"[{_OUTPUT}-{_SILENT}]")
_KINDS = {
    re.compile(r"\s*(?:if|with)\b"): _IF,
    re.compile(r"\s*(?:range|define|block)\b"): _LOOP,
    re.compile(r"\s*end\b"): _END,
    re.compile(r"\s*(?:else\b|break\b|continue\b|/\*|\$\w+\s*:?=)"): _SILENT,
}
_RELEASE = re.compile(r"(?<!api)version|semver", re.IGNORECASE)


def filled_in(field_name: str) -> str:
    return f"What a template writes into {field_name}."


def unmasked(text: str) -> str:
    """Show where a template's actions stood."""
    return text.replace(MASK, "{{...}}")


def templated_fields(body: Any, placeholder: re.Pattern[str] = PLACEHOLDER) -> list[FieldPath]:
    starts = [b"$"] if placeholder is VARIABLE else _PLACEHOLDER_STARTS
    return [
        path
        for path, value in search(body, starts)
        if any(isinstance(text, str) and placeholder.search(text) for text in (path[-1], value))
    ]


@dataclass
class Masked:
    """The text has the lines of the original. The sets hold line numbers."""

    text: str
    # These lines held only actions, and are now blank. Some of those actions write text.
    blanked: set[int] = field(default_factory=set)
    writing: set[int] = field(default_factory=set)
    # These lines are under a condition.
    conditional: set[int] = field(default_factory=set)
    # This is true if an action looks at a version, which a condition may then depend on.
    reads_release: bool = False

    def is_conditional(self, node: Node | None) -> bool:
        return node is not None and node.line in self.conditional

    def has_gaps_in(self, node: Node | None) -> bool:
        """Say whether a template adds or leaves out any of this object's lines."""
        if node is None or not self.blanked:
            return False
        line = _last_line(node) + 1
        if node.line - 1 in self.writing or not self.blanked.isdisjoint(range(node.line, line)):
            return True
        while line in self.blanked and line not in self.writing:
            line += 1
        return line in self.writing


def mask(text: str) -> Masked:
    masked, blocks, conditions = Masked(""), [], 0
    lines: list[str] = []

    def mark(action: re.Match[str]) -> str:
        masked.reads_release |= bool(_RELEASE.search(action["code"]))
        kind = next((it for start, it in _KINDS.items() if start.match(action["code"])), _OUTPUT)
        return kind + _BREAK * (action[0].count("\n") + action[0].count(_BREAK))

    for actions in _ACTIONS:
        text = actions.sub(mark, text)
    for line in text.split("\n"):
        number, breaks = len(lines) + 1, line.count(_BREAK)
        line, marks = line.replace(_BREAK, ""), _MARKS.findall(line)
        if conditions:
            masked.conditional.add(number)
        for each in marks:
            if each in (_IF, _LOOP):
                blocks.append(each)
                conditions += each == _IF
            elif each == _END and blocks:
                conditions -= blocks.pop() == _IF
        if marks and not _MARKS.sub("", line).strip():
            masked.blanked.update(range(number, number + breaks + 1))
            masked.writing.update([number] * (_OUTPUT in marks))
            line = ""
        lines += [_MARKS.sub(MASK, line), *[""] * breaks]
    masked.text = "\n".join(lines)
    return masked


def mask_json(text: str) -> str:
    """Put a string in place of each value that a template fills in, so that the JSON parses.

    The result is no JSON if the template writes more than values, or leaves lines out.
    """
    masked = mask(VARIABLE.sub(MASK, text))
    if masked.blanked:
        return MASK

    def quoted(token: re.Match[str]) -> str:
        return f'"{token[0]}"' if MASK in token[0] and token[0][0] != '"' else token[0]

    return _JSON_STRING_OR_WORD.sub(quoted, masked.text)


def _last_line(node: Node) -> int:
    while node.value and not isinstance(node, ScalarNode):
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return node.line
