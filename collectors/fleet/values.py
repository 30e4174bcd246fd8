"""These classes read typed values from a fleet file, and give each mistake its line."""

import os
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, cast

from collectors.clusters.typed_values import label_from
from collectors.formats.safeyaml import (
    MappingNode,
    Node,
    ScalarNode,
    SequenceNode,
    pairs_of,
    value_of,
)

Result = TypeVar("Result")


class Mistake(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Document:
    """All the values of one file share this."""

    folder: Path
    _loaded: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, load: Callable[[], Result]) -> Result:
        """Load a thing once for the file, such as a kubeconfig that thousands of entries name."""
        if key not in self._loaded:
            self._loaded[key] = load()
        return cast(Result, self._loaded[key])


@dataclass(frozen=True)
class Value:
    """The value of one key. If it is null or left out, each method gives its empty default."""

    document: Document
    key: str
    node: Node

    @property
    def is_null(self) -> bool:
        return isinstance(self.node, ScalarNode) and self.node.type == "null"

    def mistake(self, message: str) -> Mistake:
        return Mistake(self.node.line, f"{self.key}: {message}" if self.key else message)

    def text(self) -> str:
        """Return the text as it is typed, so that 1.10 and `no` stay as they are."""
        if not isinstance(self.node, ScalarNode):
            raise self.mistake("Give one value, not a list or a mapping.")
        text: str = "" if self.is_null else self.node.value.strip()
        if "\0" in text:
            raise self.mistake("A NUL character isn't allowed.")
        return text

    def checked(self, check: Callable[[str], Result]) -> Result:
        """Return what `check` makes of the text. Its `ValueError` becomes a mistake."""
        try:
            return check(self.text())
        except ValueError as error:
            raise self.mistake(str(error)) from None

    def choice(self, choices: Collection[str]) -> str:
        if (text := self.text()) and text not in choices:
            raise self.mistake(f"Give one of: {', '.join(choices)}.")
        return text

    def boolean(self) -> bool:
        if not isinstance(value := value_of(self.node), bool | None):
            raise self.mistake("Give true or false, without quotes.")
        return bool(value)

    def integer(self, low: int, high: int, default: int = 0) -> int:
        if not (text := self.text()):
            return default
        if not (text.isdecimal() and len(text) < 20 and low <= int(text) <= high):
            raise self.mistake(f"Give a whole number from {low} to {high}, with no unit.")
        return int(text)

    def file(self) -> Path:
        """Links aren't resolved, as a mounted Secret is a link whose target changes with it."""
        given = os.path.expanduser(self.text())  # noqa: PTH111 - Path's raises for an unknown user
        path = self.document.folder / given
        try:
            path.open("rb").close()
        except OSError as error:
            raise self.mistake(f"{path} can't be read: {error.strerror}.") from None
        return path

    def items(self) -> list["Value"]:
        if not (self.is_null or isinstance(self.node, SequenceNode)):
            raise self.mistake("Give a list, with a dash before each item.")
        return [Value(self.document, self.key, node) for node in self._children()]

    def each(self) -> list["Value"]:
        """Return the items of a list, or a single value as a list of one."""
        return [self] if isinstance(self.node, ScalarNode) and not self.is_null else self.items()

    def texts(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (item.text() for item in self.each()))))

    def labels(self) -> dict[str, str]:
        pairs = self._pairs("Give a mapping, such as {env: prod}.")
        if bare := [key for key, value in pairs if value.is_null and "=" in key.value]:
            raise Mistake(bare[0].line, f"{self.key}: Write `key: value`, not `key=value`.")
        return dict(
            value.checked(lambda text: label_from(f"{value.key}={text}"))  # noqa: B023
            for _, value in pairs
        )

    def fields(self, required: Sequence[str] = (), optional: Sequence[str] = ()) -> "Fields":
        known = [*required, *optional]
        pairs = self._pairs(f"Give a mapping, with keys such as `{known[0]}: ...`.")
        for key, _ in pairs:
            if key.value not in known:
                meant = get_close_matches(key.value[:100].lower(), known, n=1)
                advice = f"Did you mean `{meant[0]}`?" if meant else f"Use: {', '.join(known)}."
                raise Mistake(key.line, f"There is no key `{key.value[:100]}` here. {advice}")
        fields = Fields(self, {key.value: value for key, value in pairs})
        if missing := [key for key in required if key not in fields]:
            raise Mistake(self.node.line, f"`{missing[0]}` is missing.")
        return fields

    def _pairs(self, expected: str) -> list[tuple[Node, "Value"]]:
        if not (self.is_null or isinstance(self.node, MappingNode)):
            raise self.mistake(expected)
        lines: dict[str, int] = {}
        pairs = [] if self.is_null else pairs_of(self.node)
        for key, _ in pairs:
            if key.value in lines:
                first = lines[key.value]
                raise Mistake(key.line, f"`{key.value}` is given twice, first on line {first}.")
            lines[key.value] = key.line
        return [(key, Value(self.document, key.value, node)) for key, node in pairs]

    def _children(self) -> list[Node]:
        return [] if self.is_null else self.node.value


@dataclass(frozen=True)
class Fields:
    """The keys of a mapping. One that is left out gives a null value on the mapping's line."""

    mapping: Value
    written: dict[str, Value]

    def __contains__(self, key: str) -> bool:
        return not self[key].is_null

    def __getitem__(self, key: str) -> Value:
        null = ScalarNode("", self.mapping.node.line, "null", None)
        return self.written.get(key) or Value(self.mapping.document, key, null)

    def one_of(self, *keys: str) -> str:
        """Return which of these keys is given. Exactly one must be."""
        given = [key for key in keys if key in self]
        if len(given) > 1:
            raise self[given[1]].mistake(f"It can't go with `{given[0]}`.")
        if not given:
            choices = " or ".join(f"`{key}`" for key in keys)
            raise Mistake(self.mapping.node.line, f"Give {choices}.")
        return given[0]

    def only_with(self, needed: str, *keys: str) -> None:
        """Refuse these keys, unless the one that they depend on is given."""
        for key in keys:
            if key in self and needed not in self:
                raise self[key].mistake(f"It goes only with `{needed}`.")
