from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
import time_machine
from django.utils import timezone

from collectors.clusters.models import Cluster, Source
from collectors.findings.assessing import assess_due
from collectors.notifications.delivery import sender
from collectors.notifications.delivery.destination import set_destination
from collectors.notifications.models import Rule
from collectors.notifications.saving import save_rule
from collectors.subjects.judgement import Judgement
from collectors.subjects.registry import subjects
from collectors.subjects.summary import Summary, Tone
from tests.findings.conftest import judge, polled  # noqa: F401
from tests.lab.receivers import MailServer, Webhook

ORIGIN = "http://watchkeeper.test"
WEDNESDAY = datetime(2026, 3, 4, 12, tzinfo=UTC)
IN_ITS_OWN_PROCESS = sender.send_in_time


@pytest.fixture
def webhook():
    with closing(Webhook()) as server:
        yield server


@pytest.fixture
def mail():
    with closing(MailServer()) as server:
        yield server


class Worker:
    """This does the worker's part on a clock that moves only when it is told to."""

    def __init__(self, clock, webhook):
        self.clock, self.webhook, self.told = clock, webhook, 0

    def rule(self, name="on-call", url=None, **fields):
        rule = Rule(name=name, **fields)
        set_destination(rule, url or self.webhook.url)
        save_rule(rule)
        return rule

    def cluster(self, name, **fields):
        """Add a cluster that has been polled and judged."""
        cluster = polled(name, **fields)
        self.assess(cluster)
        return cluster

    def assess(self, *clusters):
        chosen = Cluster.objects.filter(pk__in=[it.pk for it in clusters])
        assess_due(chosen if clusters else Cluster.objects.all())

    def report(self, cluster, *problems):
        """Have the scripted judge find these problems, and no others."""
        subjects["kubelet"].judge.report(cluster, *problems)
        assess_due(Cluster.objects.filter(pk=cluster.pk), [subjects["kubelet"]])

    def skip(self, **length):
        """Move the clock with no rule running. The sources that work go on being polled."""
        self.clock.shift(timedelta(**length))
        Source.objects.filter(outcome="ok").update(last_success=timezone.now())

    def work(self, **length):
        """Run each rule when it is due, for this long, and return what has newly arrived."""
        end = timezone.now() + timedelta(**length or {"minutes": 1})
        while rule := Rule.objects.filter(due_at__lte=end).order_by("due_at").first():
            self.skip(seconds=max(0, (rule.due_at - timezone.now()).total_seconds()))
            Rule.run_if_due(rule.pk)
        self.skip(seconds=(end - timezone.now()).total_seconds())
        arrived, self.told = self.webhook.taken[self.told :], len(self.webhook.taken)
        return arrived

    def titles(self, **length):
        return [payload["title"] for payload in self.work(**length)]


def finding_nothing(clusters):
    return {cluster.pk: Judgement(Summary(Tone.OK, "Fine")) for cluster in clusters}


@pytest.fixture
def real_judges():
    """A test that asks for this has every subject judged, and not only sources and the script."""


@pytest.fixture
def worker(request, judge, webhook, settings, monkeypatch):  # noqa: F811
    """Messages are sent from the test's own process, as starting one for each takes a while."""
    if "real_judges" not in request.fixturenames:
        for name in subjects.keys() - {"sources", "kubelet"}:
            monkeypatch.setitem(subjects, name, replace(subjects[name], judge=finding_nothing))
    settings.URL = urlsplit(ORIGIN)
    monkeypatch.setattr(sender, "send_in_time", sender.send)
    with time_machine.travel(WEDNESDAY, tick=False) as clock:
        yield Worker(clock, webhook)


def links_in(payload):
    lines = payload["message"].splitlines()
    return [line.removeprefix(ORIGIN) for line in lines if line.startswith(ORIGIN)]
