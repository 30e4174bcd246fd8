"""This loads what the fleet page shows for each cluster of one page."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count

from collectors.clusters.models import Cluster
from collectors.clusters.trust import NOT_CONNECTED, with_sources
from collectors.findings.answers import Answer, answers_for
from collectors.findings.models import Finding
from collectors.hubs.availability import availability_of
from collectors.subjects.registry import subjects
from collectors.subjects.summary import Summary, Tone
from dashboard.fleet.queries import SHOWN


@dataclass(frozen=True)
class Row:
    cluster: Cluster
    collection: Summary
    # These are the other subjects' answers, each with the title of its column.
    cells: list[tuple[str, Summary]]
    open_findings: int

    @property
    def is_available(self) -> bool | None:
        return availability_of(self.cluster)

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
        cells = [(subjects[name].column, _cell(it)) for name, it in answers[cluster.pk].items()]
        rows.append(Row(cluster, collection, cells, counts.get(cluster.pk, 0)))
    return rows


def _cell(answer: Answer) -> Summary:
    """For a cluster that isn't connected, show that in place of each judge's reason for Unknown."""
    if answer.summary.tone == Tone.UNKNOWN and NOT_CONNECTED in answer.trust.doubts:
        return Summary(Tone.UNKNOWN, NOT_CONNECTED.brief, answer.summary.url)
    return answer.summary
