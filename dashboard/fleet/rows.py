"""This loads what the fleet page shows for each cluster of one page."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.findings.answers import answers_for
from collectors.findings.models import Finding
from collectors.subjects.registry import subjects
from collectors.subjects.summary import Summary
from dashboard.fleet.queries import SHOWN


@dataclass(frozen=True)
class Row:
    cluster: Cluster
    collection: Summary
    # These are the other subjects' answers, each with the title of its column.
    cells: list[tuple[str, Summary]]
    open_findings: int

    @property
    def last_read(self) -> datetime | None:
        successes = (source.last_success for source in self.cluster.statuses.values())
        return max(filter(None, successes), default=None)


def rows_of(ids: Sequence[int]) -> list[Row]:
    """Return the rows in the order of the ids."""
    clusters = with_sources(Cluster.objects.filter(pk__in=ids))
    answers = answers_for(clusters, *SHOWN)
    findings = Finding.objects.filter(cluster__in=ids, until=None).values_list("cluster")
    counts = dict(findings.annotate(count=Count("*")).order_by())
    rows = []
    for cluster in sorted(clusters, key=lambda cluster: ids.index(cluster.pk)):
        collection = answers[cluster.pk].pop("sources").summary
        cells = [(subjects[name].column, it.summary) for name, it in answers[cluster.pk].items()]
        rows.append(Row(cluster, collection, cells, counts.get(cluster.pk, 0)))
    return rows
