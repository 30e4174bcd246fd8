"""This reads quantities, durations, percentages and CPU sets in the way that Go does.

Each parser returns a value or raises `ValueError`, in time bounded by `MAX_LENGTH`.
"""

import math
import re
from fractions import Fraction
from functools import lru_cache

MAX_LENGTH = 200
SECOND = 10**9

_NUMBER = r"(\d*)(?:\.(\d*))?"
_QUANTITY = re.compile(rf"([-+]?){_NUMBER}(?:([KMGTPE]i|[numkMGTPE])|[eE]([-+]?\d+))?", re.ASCII)
_SUFFIXES = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate("num kMGTPE", start=-3)},
    **{f"{prefix}i": Fraction(1024) ** power for power, prefix in enumerate("KMGTPE", start=1)},
}
_UNITS = {
    "ns": 1,
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s"), 1000),
    "ms": 1000_000,
    "s": SECOND,
    "m": 60 * SECOND,
    "h": 3600 * SECOND,
}
_TERM = re.compile(rf"{_NUMBER}([^\d.]*)", re.ASCII)
_PERCENTAGE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)%+", re.ASCII)
_CPU_RANGE = re.compile(r"\+?(\d{1,18})(?:-\+?(\d{1,18}))?", re.ASCII)


@lru_cache(maxsize=1024)  # A fleet repeats a few sizes many thousands of times.
def parse_quantity(text: str) -> Fraction:
    """Return `500m`, `1Gi` or `1e3` in whole units, rounded away from zero to a billionth."""
    match = _QUANTITY.fullmatch(text) if 0 < len(text) <= MAX_LENGTH else None
    if match is None:
        raise ValueError(f"{text!r} is not a quantity")
    sign, whole, decimals, suffix, exponent = match.groups("")
    # Go takes a bare suffix for zero, except those that it computes in arbitrary precision.
    if not whole + decimals and (suffix in ("Pi", "Ei") or int(exponent or 0) < -9):
        raise ValueError(f"{text!r} is not a quantity")
    power = max(-2 * MAX_LENGTH, min(int(exponent or 0), 2 * MAX_LENGTH))
    size = _decimal(whole, decimals) * _SUFFIXES.get(suffix, 1) * Fraction(10) ** power
    return Fraction(math.ceil(size * 10**9), -(10**9) if sign == "-" else 10**9)


@lru_cache
def parse_duration(text: str) -> int:
    """Return `90s` or `1h30m` in nanoseconds."""
    rest = text[1:] if text.startswith(("-", "+")) else text
    if rest == "0":
        return 0
    if not 0 < len(rest) <= MAX_LENGTH:
        raise ValueError(f"{text!r} is not a duration")
    total = 0
    for term in _TERM.finditer(rest):
        whole, decimals, unit = term.groups("")
        if whole + decimals and unit in _UNITS:
            total += int(_decimal(whole, decimals) * _UNITS[unit])
        elif term[0]:
            raise ValueError(f"{text!r} is not a duration")
    total = -total if text.startswith("-") else total
    if not -(2**63) <= total < 2**63:
        raise ValueError(f"{text!r} is longer than a duration can be")
    return total


@lru_cache
def parse_percentage(text: str) -> Fraction:
    """Return `15%` as 15/100."""
    match = _PERCENTAGE.fullmatch(text) if len(text) <= MAX_LENGTH else None
    if match is None:
        raise ValueError(f"{text!r} is not a percentage")
    return Fraction(match[1]) / 100


def parse_cpu_set(text: str) -> list[range]:
    """Return `0-3,8` as ranges, in order and with no CPU twice."""
    ranges = []
    for part in text.split(",") if text else ():
        match = _CPU_RANGE.fullmatch(part)
        if match is None or int(match[1]) > int(match[2] or match[1]):
            raise ValueError(f"{text!r} is not a CPU set")
        ranges.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    merged: list[range] = []
    for cpus in sorted(ranges, key=lambda cpus: cpus.start):
        if merged and cpus.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(cpus.stop, merged[-1].stop))
        else:
            merged.append(cpus)
    return merged


def quantity_or_none(text: str) -> Fraction | None:
    try:
        return parse_quantity(text)
    except ValueError:
        return None


def exact_bytes(size: Fraction) -> str:
    """Return a quantity that can be pasted into a manifest, such as `1124Mi`."""
    whole = math.ceil(size)
    suffix = next((s for s in ("Ti", "Gi", "Mi", "Ki") if whole and not whole % _SUFFIXES[s]), "")
    return f"{whole // _SUFFIXES.get(suffix, 1)}{suffix}"


def rough_amount(size: Fraction, resource: str) -> str:
    """Round an amount for a reader, as in `31.1Gi` of memory or `1.5` of cpu."""
    size = min(size, Fraction(2**63))
    suffixes = () if resource == "cpu" else ("Ti", "Gi", "Mi", "Ki")
    suffix = next((suffix for suffix in suffixes if size >= _SUFFIXES[suffix]), "")
    return f"{float(size / _SUFFIXES.get(suffix, 1)):.1f}".removesuffix(".0") + suffix


def _decimal(whole: str, decimals: str) -> Fraction:
    return Fraction(int(whole + decimals or 0), 10 ** len(decimals))
