"""What a rule is, and what it may say."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from collectors.manifests.manifest import FieldPath
from collectors.manifests.report import Effect

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Fault:
    """`fields` are all those at play; the finding goes on the first that the manifest sets.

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
class Rule(Generic[Subject]):
    name: str
    check: Callable[[Subject], Iterable[Fault | Undecided]]
    effect: Effect = Effect.BREAKS_NODE
