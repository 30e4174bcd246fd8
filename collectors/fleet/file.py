"""This module checks a whole fleet file, and then applies all of it or none."""

from pathlib import Path
from typing import Any

from django.db import transaction

from collectors.fleet.sections import Run, Section, sections
from collectors.fleet.values import Document, Mistake, Value
from collectors.formats import safeyaml

MAX_BYTES = 16 * 2**20
# With --prune, a file that was emptied by accident would pause the whole fleet.
_EMPTY = "The file is empty. For a fleet of no clusters, write `clusters: []`."


class FleetFileError(Exception):
    """The file can't be applied. Each message starts with its name, and a line if there is one."""

    def __init__(self, *messages: str) -> None:
        super().__init__(*messages)
        self.messages = messages


def apply_file(path: Path, *, prune: bool = False, dry_run: bool = False) -> list[str]:
    """Return a line for each change that was made, or that a dry run would make."""
    entries, run = _read(path), Run(str(path.absolute()), prune)
    with transaction.atomic():
        changes = [line for key, it in sections.items() for line in it.apply(entries[key], run)]
        transaction.set_rollback(dry_run)
    return changes


def _read(path: Path) -> dict[str, list[Any]]:
    mistakes: list[Mistake] = []
    entries = {}
    try:
        root = Value(Document(path.absolute().parent), "", _only_document(path))
        fields = root.fields(optional=list(sections))
        if not any(key in fields for key in sections):
            raise Mistake(root.node.line, _EMPTY)
        entries = {key: _entries(it, fields[key], mistakes) for key, it in sections.items()}
    except Mistake as mistake:
        mistakes.append(mistake)
    if mistakes:
        in_order = sorted(mistakes, key=lambda mistake: mistake.line)
        raise FleetFileError(*dict.fromkeys(f"{path}:{it.line}: {it}" for it in in_order))
    return entries


def _only_document(path: Path) -> safeyaml.Node:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FleetFileError(f"{path}: It can't be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise FleetFileError(f"{path}: A fleet file has up to {MAX_BYTES >> 20} MiB.")
    try:
        documents = list(safeyaml.compose_all(data))
    except safeyaml.YAMLError as error:
        raise Mistake(error.line, f"This isn't valid YAML: {error.problem}.") from None
    if not documents:
        raise Mistake(1, _EMPTY)
    if documents[1:]:
        raise Mistake(documents[1].line, "A second document starts here. A fleet file has one.")
    return documents[0]


def _entries(section: Section[Any], listed: Value, mistakes: list[Mistake]) -> list[Any]:
    """Read each entry, and note the first mistake of each that has any."""
    entries, first_lines = [], dict[str, int]()
    for item in listed.items():
        try:
            _note_name(item, first_lines)
            entries.append(section.read(item))
        except Mistake as mistake:
            mistakes.append(mistake)
    return entries


def _note_name(entry: Value, first_lines: dict[str, int]) -> None:
    """Refuse a name that an earlier entry has, in any letter case."""
    pairs = safeyaml.pairs_of(entry.node) if isinstance(entry.node, safeyaml.MappingNode) else []
    if node := next((node for key, node in pairs if key.value == "name"), None):
        name = Value(entry.document, "name", node)
        if first := first_lines.get(name.text().lower()):
            raise name.mistake(f"“{name.text()}” is used twice, first on line {first}.")
        first_lines[name.text().lower()] = node.line
