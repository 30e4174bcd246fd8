"""This serves /metrics from the database, so that every web process gives the same figures.

A label's value is a cluster's or a rule's name, or a word of ours: never a cluster's text.
Snapshots are left out, as nothing about them can change or be mended.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.metrics_core import Metric

from collectors.clusters.models import Cluster, Heartbeat
from collectors.clusters.trust import with_sources
from collectors.findings.answers import answers_for, bring_up_to_date
from dashboard.access.guards import api_login_required
from dashboard.notifications import metrics as notifications
from dashboard.web.discovery import subject_modules
from dashboard.web.metrics import gauge

# Prometheus waits 10 s by default. What is still outdated after this is reported as unknown.
ASSESSING_SECONDS = 3


@dataclass(frozen=True)
class Fleet:
    clusters: Sequence[Cluster]
    for_admin: bool

    def collect(self) -> Iterable[Metric]:
        yield from _processes()
        yield from notifications.series(with_names=self.for_admin)
        answers = answers_for(self.clusters)
        for subject, module in subject_modules("metrics"):
            yield from module.series([(it, answers[it.pk][subject.name]) for it in self.clusters])


def _processes() -> Iterable[Metric]:
    seen = gauge("last_seen_timestamp_seconds", "When beat or a worker last ran.", "process")
    if heartbeat := Heartbeat.objects.first():
        seen.add_metric(["beat"], heartbeat.beat_at.timestamp())
        seen.add_metric(["worker"], heartbeat.worker_at.timestamp())
    yield seen


@login_not_required
@api_login_required
def scrape(request: HttpRequest) -> HttpResponse:
    visible = Cluster.objects.visible_to(request.user).live()
    bring_up_to_date(visible, seconds=ASSESSING_SECONDS)
    fleet = Fleet(with_sources(visible), request.user.is_superuser)
    return HttpResponse(generate_latest(fleet), CONTENT_TYPE_PLAIN_0_0_4)
