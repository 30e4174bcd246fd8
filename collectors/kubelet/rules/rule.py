"""A rule is a named function that yields a fault, or says that it can't decide."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from collectors.manifests.fields import FieldPath
from collectors.manifests.report import Effect

Input = TypeVar("Input")


@dataclass(frozen=True)
class Fault:
    """A fault involves some `fields`, and is reported on the first that the manifest sets.

    `key` narrows the first field down to one of its entries.
    """

    fields: str | tuple[str, ...]
    message: str
    fix: str
    key: FieldPath = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.fields,) if isinstance(self.fields, str) else self.fields


@dataclass(frozen=True)
class Undecided:
    reason: str


Faults = Iterator[Fault]
Outcomes = Iterator[Fault | Undecided]


@dataclass(frozen=True)
class Rule(Generic[Input]):
    name: str
    check: Callable[[Input], Iterable[Fault | Undecided]]
    effect: Effect = Effect.BREAKS_NODE
    # The rule finds entries that a field lacks, so it is skipped if they may be set elsewhere.
    needs_whole_field: bool = False
