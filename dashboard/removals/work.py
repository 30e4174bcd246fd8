"""This module builds the worklist's rows: what each caller has to change, across all clusters."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, F, Min, Q, QuerySet, Sum

from collectors.formats.releases import minor_of
from collectors.removals.models import CallerRollup
from collectors.storage.bulk import chunks
from dashboard.web.params import BadParameters

Totals = dict[str, int]

CLUSTERS_NAMED = 5  # A caller with more clusters only links to their list.
BY_BENEFIT = ["-freed", "-blocked", "-affected", "-total_requests", "key"]
# Each sort has the aggregate that it goes by, and then falls back on the order above.
SORTS = {
    "frees": Sum("frees"),
    "clusters": Sum("blocks"),
    "requests": Sum("requests"),
    "caller": Min("name"),
    "owner": Min("owner"),
    "removed_in": Min("removed_in"),
}


@dataclass
class Work:
    """What one caller, or one Helm release, has to change across the fleet."""

    key: int
    name: str
    user: str
    owner: str
    freed: int
    blocked: int
    in_doubt: int
    requests: int
    # For each API, this has the releases that remove it and the advice, as each cluster words them.
    changes: dict[str, tuple[set[str], set[str]]] = field(default_factory=dict)
    clusters: list[str] = field(default_factory=list)

    @property
    def releases(self) -> list[str]:
        names = {name for releases, _ in self.changes.values() for name in releases}
        return sorted(names, key=lambda name: minor_of(name) or ())

    @property
    def advice(self) -> list[tuple[str, str, list[str]]]:
        return [
            (api, " / ".join(sorted(releases)), sorted(advice))
            for api, (releases, advice) in sorted(self.changes.items())
        ]


def callers_matching(current: Q, search: str) -> QuerySet[CallerRollup]:
    rollups = CallerRollup.objects.filter(current)
    if not search:
        return rollups
    return rollups.filter(Q(name__icontains=search) | Q(user__icontains=search))


def totals_by_caller(rollups: QuerySet[CallerRollup], sort: str) -> QuerySet[Any, Totals]:
    if (column := SORTS.get(sort.removeprefix("-"))) is None:
        raise BadParameters(sort=f"Sort by one of: {', '.join(SORTS)}.")
    totals = rollups.values("key").annotate(
        freed=Sum("frees"),
        blocked=Sum("blocks"),
        affected=Count("cluster"),
        total_requests=Sum("requests"),
    )
    first = "-chosen" if sort.startswith("-") else "chosen"
    return totals.alias(chosen=column).order_by(first, *BY_BENEFIT)


def work_for(rollups: QuerySet[CallerRollup], totals: Iterable[Totals]) -> list[Work]:
    """Return each caller's work. For a caller on many clusters, load one row for each wording."""
    totals = list(totals)
    few = [it["key"] for it in totals if it["affected"] <= CLUSTERS_NAMED]
    many = [it["key"] for it in totals if it["affected"] > CLUSTERS_NAMED]
    wordings = rollups.filter(key__in=many).values("key", "changes_key").annotate(one=Min("pk"))
    ids = wordings.values("one"), rollups.filter(key__in=few).values("pk")
    rows = _rows_by_key(CallerRollup.objects.filter(Q(pk__in=ids[0]) | Q(pk__in=ids[1])))
    return [_merged(it, rows[it["key"]]) for it in totals if rows[it["key"]]]


def work_with_rows(
    rollups: QuerySet[CallerRollup], totals: Sequence[Totals]
) -> Iterator[tuple[Work, list[Any]]]:
    """Yield each caller's work with its row for every cluster, loading a few callers at a time."""
    for batch in chunks(totals, 10):
        by_key = _rows_by_key(rollups.filter(key__in=[it["key"] for it in batch]))
        for total in batch:
            if rows := sorted(by_key[total["key"]], key=lambda row: row.cluster_name):
                yield _merged(total, rows), rows


def _rows_by_key(rollups: QuerySet[CallerRollup]) -> dict[int, list[Any]]:
    grouped = defaultdict(list)
    for row in rollups.annotate(cluster_name=F("cluster__name")):
        grouped[row.key].append(row)
    return grouped


def _merged(totals: Totals, rows: Sequence[Any]) -> Work:
    work = Work(
        *(totals["key"], rows[0].name, rows[0].user, max(row.owner for row in rows)),
        freed=totals["freed"],
        blocked=totals["blocked"],
        in_doubt=totals["affected"] - totals["blocked"],
        requests=totals["total_requests"],
    )
    for api, release, advice in (change for row in rows for change in row.changes):
        releases, advices = work.changes.setdefault(api, (set(), set()))
        releases.add(release)
        advices.add(advice)
    if totals["affected"] <= CLUSTERS_NAMED:
        work.clusters = sorted(row.cluster_name for row in rows)
    return work
