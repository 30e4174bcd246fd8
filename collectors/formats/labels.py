"""This module checks the syntax of names and labels, and matches label selectors."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from collectors.formats.decoding import dig, objects_at, text_at

_NAME = re.compile(r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?", re.ASCII)
_DNS_LABEL = re.compile(r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?")

# Each operator takes the label's value, or None if there is no such label, and the listed values.
OPERATORS: dict[str, Callable[[str | None, tuple[str, ...]], bool]] = {
    "In": lambda value, values: value in values,
    "NotIn": lambda value, values: value not in values,
    "Exists": lambda value, _: value is not None,
    "DoesNotExist": lambda value, _: value is None,
}


def is_dns_name(name: str) -> bool:
    return len(name) <= 253 and all(map(_DNS_LABEL.fullmatch, name.split(".")))


def is_label_key(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    return bool(_NAME.fullmatch(name)) and (is_dns_name(prefix) or not slash)


def is_label_value(value: str) -> bool:
    return not value or bool(_NAME.fullmatch(value))


def labels_at(value: Any, *keys: str) -> dict[str, str]:
    found = dig(value, *keys)
    return {k: str(v or "") for k, v in found.items()} if isinstance(found, dict) else {}


def labels_of(item: Any) -> dict[str, str]:
    return labels_at(item, "metadata", "labels")


def valueless_labels(selector: Any) -> list[str]:
    """Return the `matchLabels` that have a null value, as in `worker:`. The server drops them."""
    labels = dig(selector, "matchLabels")
    return [key for key in labels if labels[key] is None] if isinstance(labels, dict) else []


@dataclass(frozen=True)
class Requirement:
    key: str
    operator: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        if self.operator == "In" and len(self.values) == 1:
            return f"{self.key}={self.values[0]}"
        return f"{self.key} {self.operator} {', '.join(self.values)}".rstrip()


@dataclass(frozen=True)
class Selector:
    """An empty selector matches nothing, which is how the machine-config operator reads it."""

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def of(cls, value: Any) -> "Selector":
        labels, dropped = labels_at(value, "matchLabels"), valueless_labels(value)
        found = [Requirement(key, "In", (labels[key],)) for key in labels if key not in dropped]
        for item in objects_at(value, "matchExpressions"):
            values = item.get("values")
            listed = tuple(map(str, values)) if isinstance(values, list) else ()
            found.append(Requirement(text_at(item, "key"), text_at(item, "operator"), listed))
        return cls(tuple(sorted(found, key=str)))

    def __str__(self) -> str:
        return " and ".join(map(str, self.requirements))

    def matches(self, labels: Mapping[str, str]) -> bool:
        return bool(self.requirements) and all(
            one.operator in OPERATORS and OPERATORS[one.operator](labels.get(one.key), one.values)
            for one in self.requirements
        )
