"""This converts single values to their Go types, and says what to write if one doesn't fit."""

import json
from collections.abc import Callable
from typing import Any

from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.quantities import parse_duration, parse_quantity
from collectors.kubelet.syntax.suggestions import duration_fix, quantity_fix

_INTEGERS = {
    "int32": range(-(2**31), 2**31),
    "uint32": range(2**32),
    "int64": range(-(2**63), 2**63),
}


class WrongType(Exception):
    def __init__(self, wanted: str, fix: str) -> None:
        self.wanted, self.fix = wanted, fix


def convert(value: Any, type: str) -> Any:
    """Return the converted value, or raise `WrongType`. Durations and quantities stay as text."""
    return _integer(value, _INTEGERS[type]) if type in _INTEGERS else _CONVERTERS[type](value)


def _integer(value: Any, limits: range) -> int:
    # YAML becomes JSON first, which turns 1e3 and 1000.0 into 1000.
    if type(value) is int or (type(value) is float and value.is_integer()):
        if int(value) in limits:
            return int(value)
        raise WrongType(f"a number from {limits[0]} to {limits[-1]}", "Write one in that range.")
    raise WrongType("a whole number", _unquote(value, int) or "Write digits only, such as 10.")


def _float(value: Any) -> Any:
    if type(value) in (int, float):
        return value
    raise WrongType("a number", _unquote(value, float) or "Write a number, such as 0.9.")


def _bool(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    raise WrongType("true or false", _unquote(value, bool) or "Write true or false.")


def _string(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        raise WrongType("text", "Write one value.")
    raise WrongType("text", f'Write "{as_json(value)}", in quotes.')


def _duration(value: Any) -> str:
    try:
        parse_duration(value if isinstance(value, str) else "")
    except ValueError:
        raise WrongType("a duration", duration_fix(value)) from None
    return str(value)


def _nanoseconds(value: Any) -> str:
    if type(value) in (int, float):
        return f"{_integer(value, _INTEGERS['int64'])}ns"
    return _duration(value)


def _quantity(value: Any) -> str:
    text = str(value).strip() if type(value) in (str, int, float) else ""
    try:
        parse_quantity(text)
    except ValueError:
        raise WrongType("a quantity", quantity_fix(value)) from None
    return text


def _unquote(value: Any, wanted: type) -> str | None:
    try:
        unquoted = json.loads(value.lower()) if isinstance(value, str) and len(value) < 30 else None
    except ValueError:
        return None
    return f"Write {as_json(unquoted)}, without quotes." if type(unquoted) is wanted else None


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "float": _float,
    "bool": _bool,
    "string": _string,
    "duration": _duration,
    "nanoseconds": _nanoseconds,
    "quantity": _quantity,
    "unchecked": lambda value: value,
}
