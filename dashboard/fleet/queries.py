from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from dashboard.clusters.queries import status_of, with_sources
from dashboard.events import summary as events
from dashboard.kubelet import summary as kubelet
from dashboard.policies import summary as policies
from dashboard.removals import summary as removals
from dashboard.summary import Summary, Tone


class Column(NamedTuple):
    key: str
    title: str
    # A Summary for each cluster, by its id, from a fixed number of queries.
    summaries: Callable[[Sequence[Cluster]], Mapping[int, Summary]]


COLUMNS = [
    Column("events", "Warnings, last hour", events.summaries),
    Column("removals", "Next upgrade", removals.summaries),
    Column("policies", "Policies", policies.summaries),
    Column("kubelet", "Kubelet configs", kubelet.summaries),
]


@dataclass(frozen=True)
class Row:
    cluster: Cluster
    status: Summary
    cells: dict[str, Summary]

    @cached_property
    def tones(self) -> list[Tone]:
        """Worst first, so that rows compare by their worst, then by their next."""
        return sorted((each.tone for each in (self.status, *self.cells.values())), reverse=True)

    @property
    def titled_cells(self) -> list[tuple[str, Summary]]:
        return [(column.title, self.cells[column.key]) for column in COLUMNS]

    @cached_property
    def last_read(self) -> datetime | None:
        successes = (source.last_success for source in self.cluster.health.values())
        return max(filter(None, successes), default=None)


def fleet_rows(visible: QuerySet[Cluster]) -> list[Row]:
    clusters = with_sources(visible)
    columns = {column.key: column.summaries(clusters) for column in COLUMNS}
    return [
        Row(cluster, status_of(cluster), {key: of[cluster.pk] for key, of in columns.items()})
        for cluster in clusters
    ]


def _by_cell(key: str) -> Callable[[Row], Any]:
    return lambda row: (row.cells[key].tone, row.cells[key].weight)


SORTS: dict[str, Callable[[Row], Any]] = {
    "worst": lambda row: (row.tones, [cell.weight for cell in row.cells.values()]),
    "cluster": lambda row: row.cluster.name,
    "version": lambda row: row.cluster.minor or (),
    "status": lambda row: (row.status.tone, row.status.weight),
    **{column.key: _by_cell(column.key) for column in COLUMNS},
}
