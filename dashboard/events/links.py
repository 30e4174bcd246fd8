"""This module builds the explorer's links, each of which is the present address with one change."""

from typing import NamedTuple

from django.http import QueryDict

from dashboard.events.filters import FIELDS


class Chip(NamedTuple):
    """A chip shows one active filter, with links that remove it and invert it."""

    parameter: str
    field: str
    value: str
    excludes: bool
    without: str
    inverted: str


class Links:
    def __init__(self, query: QueryDict) -> None:
        self.query = QueryDict(mutable=True)
        for name, values in query.lists():
            if name != "cursor":
                self.query.setlist(name, list(dict.fromkeys(filter(None, values))))

    def to(self, **changes: object) -> str:
        """Return the query string with these changes. None removes a parameter."""
        query = self.query.copy()
        for name, value in changes.items():
            values = value if isinstance(value, list) else [] if value is None else [str(value)]
            query.setlist(name, values)
        return f"?{query.urlencode(safe=':/')}"

    def to_range(self, preset: str | None) -> str:
        return self.to(range=preset, since=None, until=None, ongoing=None)

    def prefix(self, *dropped: str) -> str:
        """Return the start of a link for a template to finish, which is faster than `to`."""
        link = self.to(**dict.fromkeys(dropped))
        return link if link == "?" else f"{link}&"

    @property
    def filter_by(self) -> dict[str, str]:
        return {field: f"{self.prefix(field)}{field}=" for field in FIELDS}

    @property
    def without_range(self) -> str:
        return self.prefix("range", "since", "until", "ongoing")

    @property
    def has_filters(self) -> bool:
        return any(values for name, values in self.query.lists() if name not in ("view", "sort"))

    @property
    def hidden_inputs(self) -> list[tuple[str, str]]:
        """Return the parameters that have no input of their own, for the form to pass on."""
        names = ("sort", "range", "view", "pattern", "group", "ongoing")
        return [(name, value) for name in names for value in self.query.getlist(name)[:1]]

    @property
    def chips(self) -> list[Chip]:
        chips = []
        for field in FIELDS:
            for name, opposite in ((field, f"not_{field}"), (f"not_{field}", field)):
                values = self.query.getlist(name)
                for value in values:
                    others = {name: [other for other in values if other != value]}
                    inverted = {**others, opposite: [*self.query.getlist(opposite), value]}
                    links = self.to(**others), self.to(**inverted)
                    chips.append(Chip(name, field, value, name != field, *links))
        return chips
