"""This module matches a typed type, reason or kind to the stored ones, in any letter case."""

from collections.abc import Collection

from collectors.events.models import Pattern
from dashboard.events.filters import PageFilters

TYPES = ("Warning", "Normal")


def with_stored_spellings(filters: PageFilters) -> PageFilters:
    """Return the filters with `warning` as `Warning`, `pod` as `Pod`, and so on."""
    changes = {}
    for column in ("type", "reason", "kind"):
        for name in (column, f"not_{column}"):
            if typed := getattr(filters, name):
                changes[name] = _spellings(typed, TYPES if column == "type" else _stored(column))
    return filters.model_copy(update=changes)


def reasons_containing(term: str) -> list[str]:
    return [reason for reason in _stored("reason") if term.casefold() in reason.casefold()]


def _spellings(typed: list[str], stored: Collection[str]) -> list[str]:
    wanted = {word.casefold() for word in typed}
    return sorted({*typed, *(word for word in stored if word.casefold() in wanted)})


def _stored(column: str) -> list[str]:
    """Every event has a pattern with its reason and kind, and patterns are far fewer."""
    return list(Pattern.objects.values_list(column, flat=True).distinct())
