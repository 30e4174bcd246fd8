from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.findings.answers import answers_for, bring_up_to_date
from collectors.subjects.registry import subjects
from collectors.subjects.summary import Summary, Tone


class Column(NamedTuple):
    key: str
    title: str


COLUMNS = [Column(it.name, it.column) for it in subjects.values() if it.name != "sources"]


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
        successes = (source.last_success for source in self.cluster.statuses.values())
        return max(filter(None, successes), default=None)


def fleet_rows(visible: QuerySet[Cluster]) -> list[Row]:
    bring_up_to_date(visible)
    clusters = with_sources(visible)
    answers = answers_for(clusters)
    return [
        Row(
            it,
            answers[it.pk]["sources"].summary,
            {c.key: answers[it.pk][c.key].summary for c in COLUMNS},
        )
        for it in clusters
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
