"""This module counts the fleet by every facet, and by a label's values, from one query."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count
from django.http import QueryDict

from collectors.clusters.labels import LabelValue
from collectors.clusters.models import ClusterQuerySet
from dashboard.fleet.facets import TITLES, TONE_FACETS, VERSION_COLUMNS, Choice, version_choice
from dashboard.fleet.queries import show_column


class Alike(NamedTuple):
    """A number of clusters that have the same value of each facet, and of the grouping label."""

    choices: dict[str, Choice]
    label: str | None
    # This is the value of `?show=` that lists them.
    show: str
    is_sample: bool
    clusters: int

    def matches(self, chosen: Mapping[str, str], ignoring: str = "") -> bool:
        wanted = ((name, value) for name, value in chosen.items() if name != ignoring)
        return all(self.choices[name].value == value for name, value in wanted)


class Tile(NamedTuple):
    """A number on the page, and the address of the clusters that it counts."""

    choice: Choice
    clusters: int
    url: str
    is_chosen: bool = False


@dataclass(frozen=True)
class Group:
    """The clusters that have one value of a label, or lack the label if `value` is None."""

    value: str | None
    clusters: int
    url: str
    attention: int
    attention_url: str
    facets: dict[str, list[Tile]]


def count_alike(clusters: ClusterQuerySet, is_up_to_date: bool, label: str) -> list[Alike]:
    columns: dict[str, Any] = {it.name: it.column(is_up_to_date) for it in TONE_FACETS}
    columns["show"] = show_column(is_up_to_date)
    if label:
        columns["label"] = LabelValue.of(label)
    rows = clusters.order_by().values("is_sample", *VERSION_COLUMNS, **columns)
    return [
        Alike(
            {it.name: it.choice(row[it.name]) for it in TONE_FACETS}
            | {"version": version_choice(*(row[column] for column in VERSION_COLUMNS))},
            *(row.get("label"), row["show"], row["is_sample"], row["count"]),
        )
        for row in rows.annotate(count=Count("*"))
    ]


def totals(fleet: list[Alike], chosen: Mapping[str, str]) -> Counter[str]:
    """Return the headline's numbers: `all`, `samples`, and one for each value of `?show=`."""
    counts: Counter[str] = Counter()
    for alike in fleet:
        if alike.matches(chosen):
            counts["all"] += alike.clusters
            counts["samples"] += alike.clusters * alike.is_sample
            counts[alike.show] += alike.clusters
    return counts


def facet_tiles(
    fleet: list[Alike], chosen: Mapping[str, str], query: QueryDict
) -> dict[str, list[Tile]]:
    """Return each facet's numbers by its title. A facet is counted within the other filters."""
    tiles = {}
    for name, title in TITLES.items():
        counts = _counts((it for it in fleet if it.matches(chosen, ignoring=name)), name)
        tiles[title] = [
            Tile(choice, count, _url(query, **{name: [] if is_on else [choice.value]}), is_on)
            for choice, count in counts
            for is_on in [choice.value == chosen.get(name)]
        ]
    return tiles


def by_label(fleet: list[Alike], chosen: Mapping[str, str]) -> list[list[Alike]]:
    """Return the groups, those with the most clusters that need attention first."""
    groups = defaultdict(list)
    for alike in fleet:
        if alike.matches(chosen):
            groups[alike.label].append(alike)
    return sorted(
        groups.values(), key=lambda it: (-_attention(it), it[0].label is None, it[0].label)
    )


def group_of(members: list[Alike], key: str, query: QueryDict) -> Group:
    value = members[0].label
    others = [it for it in query.getlist("label") if it.lstrip("!").partition("=")[0] != key]
    own = {"group": [], "label": [*others, f"!{key}" if value is None else f"{key}={value}"]}
    return Group(
        value,
        clusters=sum(it.clusters for it in members),
        url=_url(query, **own),
        attention=_attention(members),
        attention_url=_url(query, **own, show=["attention"]),
        facets={
            title: [
                Tile(choice, count, _url(query, **own, **{name: [choice.value]}))
                for choice, count in _counts(members, name)
            ]
            for name, title in TITLES.items()
        },
    )


def _counts(fleet: Iterable[Alike], facet: str) -> list[tuple[Choice, int]]:
    counts: Counter[Choice] = Counter()
    for alike in fleet:
        counts[alike.choices[facet]] += alike.clusters
    return sorted(counts.items())


def _attention(members: list[Alike]) -> int:
    return sum(it.clusters for it in members if it.show == "attention")


def _url(query: QueryDict, **changes: list[str]) -> str:
    changed = query.copy()
    for name, values in {"page": [], **changes}.items():
        changed.setlist(name, values)
    return f"?{changed.urlencode()}"
