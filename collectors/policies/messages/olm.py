"""This module parses OLM's "constraints not satisfiable", also inside a policy's message.

Commas separate clauses, list items and the parts of a predicate alike, and nothing marks where
OLM's text ends. So clauses are recognised one after another, and whatever is left keeps its place.
Parsing takes linear time, as repetitions are possessive and text that no rule matches is consumed.
"""

import re

from collectors.policies.messages.clauses import Clause, matched, plain

MARKER = "constraints not satisfiable: "

_NAME = r"[^\s,;]++"
_END = r"(?=[,;] |\Z)"
_NAMES = rf"{_NAME}(?:, {_NAME}{_END})*+"
_QUOTED = r'"(?:[^"\\]|\\.?)*+(?:"|\Z)'
_BUNDLES = rf"(?P<items>{_NAME}(?:, {_NAME})*+(?: and {_NAME})?)"

_RULES = [
    re.compile(rule + _END, re.DOTALL)
    for rule in (
        rf"subscription {_NAME} (?:exists|requires {_NAME})",
        rf"subscription {_NAME} requires at least one of "
        rf"(?P<items>{_NAME}(?:, {_NAME})*+ or {_NAME})",
        rf"clusterserviceversion {_NAME} exists and is not referenced by a subscription",
        rf"{_BUNDLES} provide (?P<rule>{_NAME}) \({_NAME}(?<=\))",
        rf"{_BUNDLES} originate from (?P<rule>package) {_NAME}",
        r"there can be only one (?:provider of|operator from package) [^,;]++",
        r"no operators found (?:from|in|with|matching) [^,;]++",
        rf"bundle {_NAME} is deprecated",
        rf'bundle {_NAME} requires an operator (?:[^,;"]++|, (?:version|kind): |{_QUOTED})++',
        # The solver's own forms. Their lists have no closing word, so one that runs into a list
        # of bundles can't be told from it.
        rf"(?>[^,;]+? (?:requires at least one|permits at most \d++) of )(?P<items>{_NAMES})"
        rf"(?!, {_NAME} and )",
        r"[^,;]+? (?:is mandatory|is prohibited|"
        r"has a dependency without any candidates to satisfy it)",
        rf"{_NAME} conflicts with {_NAME}",
    )
]
_UNKNOWN = re.compile(rf"(?:[^,;]++|[,;](?! ))*+(?:, {_NAME}{_END})*+")


def parse(body: str) -> list[Clause] | None:
    before, marker, text = body.partition(MARKER)
    if not marker:
        return None
    clauses = [plain(piece, pinned=True) for piece in (before + marker.rstrip()).split(", ")]
    position = 0
    while position < len(text):
        clause = _clause_at(text, position)
        clauses.append(clause)
        position += len(clause.text) + len(", ")
    return clauses


def _clause_at(text: str, position: int) -> Clause:
    for rule in _RULES:
        if match := rule.match(text, position):
            return matched(match)
    unknown = _UNKNOWN.match(text, position)
    # This pattern matches the empty string too.
    assert unknown
    return plain(unknown[0], pinned=True)
