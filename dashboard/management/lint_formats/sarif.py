"""This format is a SARIF 2.1.0 log, for code scanning. What wasn't checked is a notification."""

import json
import os
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from collectors.formats.decoding import Object
from collectors.manifests.checkers import checkers
from collectors.manifests.input import Outcome
from collectors.manifests.report import ManifestFinding
from collectors.manifests.silencing import RULES as COMMENT_RULES

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def pieces(outcome: Outcome) -> Iterator[str]:
    helps = {rule: text for it in checkers.values() for rule, text in it.rules.items()}
    helps |= COMMENT_RULES
    notifications = [
        *(_note("error", it.problem, it.file, it.line) for it in outcome.unreadable),
        *(
            _note("note", f"Not checked: {it.object} ({it.rule}). {it.reason}", it.file, it.line)
            for it in outcome.report.not_checked
        ),
    ]
    rules = [_rule(name, text) for name, text in helps.items()]
    run = {
        "tool": {
            "driver": {"name": "Watchkeeper", "version": version("watchkeeper"), "rules": rules}
        },
        "invocations": [
            {
                "executionSuccessful": not outcome.unreadable,
                "toolExecutionNotifications": notifications,
            }
        ],
        "results": outcome.report.findings,
    }
    places = {name: index for index, name in enumerate(helps)}
    encoder = json.JSONEncoder(indent=2, default=lambda found: _result(found, places[found.rule]))
    yield from encoder.iterencode({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})
    yield "\n"


def _rule(name: str, text: str) -> Object:
    silencing = (
        f" To accept one such finding, write beside it: # watchkeeper: ignore {name} -- REASON"
    )
    return {
        "id": name,
        "shortDescription": {"text": text},
        "fullDescription": {"text": text},
        "help": {
            "text": f"{text} The finding's message says what to write instead."
            + silencing * (name not in COMMENT_RULES)
        },
    }


def _result(found: ManifestFinding, rule_index: int) -> Object:
    text = f"{found.object} {found.field}: {found.message} {found.advice}"
    return {
        "ruleId": found.rule,
        "ruleIndex": rule_index,
        **_note(found.severity, text, found.file, found.line),
        "properties": {"object": found.object, "field": found.field, "effect": found.effect},
    }


def _note(level: str, text: str, file: str, line: int | None) -> Object:
    place: Object = {"artifactLocation": {"uri": _uri(Path(file))}}
    if line:
        place["region"] = {"startLine": line}
    # A viewer reads [words](address) as a link.
    message = {"text": text.replace("](", r"\](")}
    return {
        "level": level,
        "message": message,
        "locations": [{"physicalLocation": place}] * bool(file),
    }


def _uri(path: Path) -> str:
    """Code scanning finds a file by its path from the folder in which the tool ran."""
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
