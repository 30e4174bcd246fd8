"""A section is a top-level key of the fleet file. It holds a list of entries, each with a name.

An app adds its section in its `apps.py`. Sections are applied in the order of the apps' names.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from collectors.fleet.values import Value

Entry = TypeVar("Entry")


class Run(NamedTuple):
    """One run of `apply`. `file` is the fleet file's absolute path."""

    file: str
    prune: bool


@dataclass(frozen=True)
class Section(Generic[Entry]):
    key: str
    # This checks one entry, and raises a `Mistake`. It writes nothing.
    read: Callable[[Value], Entry]
    # This stores the entries, in the file's one transaction, and yields a line for each change.
    # It has no effect outside the database, as a dry run is only rolled back.
    apply: Callable[[list[Entry], Run], Iterable[str]]


sections: dict[str, Section[Any]] = {}


def add_section(section: Section[Any]) -> None:
    sections[section.key] = section
