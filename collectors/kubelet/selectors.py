"""Label selectors, and the syntax of labels."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from collectors.formats.decoding import dig, objects_at, text_at

_NAME = re.compile(r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?", re.ASCII)
_DNS_LABEL = re.compile(r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?")

# Each takes the label's value, or None where there is no such label, and the listed values.
OPERATORS: dict[str, Callable[[str | None, tuple[str, ...]], bool]] = {
    "In": lambda value, values: value in values,
    "NotIn": lambda value, values: value not in values,
    "Exists": lambda value, _: value is not None,
    "DoesNotExist": lambda value, _: value is None,
}


def is_label_key(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    domain = len(prefix) <= 253 and all(map(_DNS_LABEL.fullmatch, prefix.split(".")))
    return bool(_NAME.fullmatch(name)) and (domain or not slash)


def is_label_value(value: str) -> bool:
    return not value or bool(_NAME.fullmatch(value))


def labels_at(value: Any, *keys: str) -> dict[str, str]:
    found = dig(value, *keys)
    return {k: str(v or "") for k, v in found.items()} if isinstance(found, dict) else {}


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
    """As the machine-config operator reads one: an empty selector matches nothing."""

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def of(cls, value: Any) -> "Selector":
        found = [Requirement(k, "In", (v,)) for k, v in labels_at(value, "matchLabels").items()]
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
