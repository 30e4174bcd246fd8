"""A rule on findings says each thing once: when it opens, gets worse and closes."""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from itertools import islice

import pytest
from django.db import transaction
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings import validity
from collectors.findings.assessing import assess_due
from collectors.findings.models import Finding
from collectors.formats.releases import Minor
from collectors.notifications.findings import writing
from collectors.notifications.models import Message, Notice
from collectors.notifications.preview import preview
from collectors.notifications.saving import save_rule
from collectors.removals.models import Waiver
from collectors.subjects.judgement import Severity
from collectors.subjects.registry import subjects
from collectors.upgrades.tables.support import SUPPORT, WARN_AHEAD
from tests.findings.conftest import polled, problem
from tests.notifications.conftest import ORIGIN, links_in
from tests.removals.fleet import add_log
from tests.removals.made import APP, audit_event

WARNING = problem(severity=Severity.WARNING)


@pytest.fixture
def east(worker):
    cluster = worker.cluster("east")
    worker.rule()
    assert worker.work() == []
    return cluster


def set_state(worker, cluster, outcome):
    cluster.sources.exclude(outcome="not_installed").update(outcome=outcome, error="No route.")
    validity.mark_outdated([cluster])
    worker.assess()


def test_opening_worsening_and_closing_are_each_sent_once_within_a_minute(worker, east):
    worker.report(east, WARNING)
    [opened] = worker.work(seconds=30)
    assert (opened["title"], opened["type"]) == ("New: big-pods is wrong, on east", "warning")
    assert opened["message"].splitlines() == [
        *("Cluster: east", "Object: KubeletConfig big-pods", "Severity: warning"),
        *("Problem: It is wrong.", "Fix: Mend it.", f"{ORIGIN}/"),
    ]
    worker.report(east, problem())
    assert worker.titles() == ["Worse: big-pods is wrong, on east"]
    for wavering in (WARNING, problem(), *(problem(message=f"Take {n}.") for n in range(5))):
        worker.report(east, wavering)
        assert worker.work(seconds=30) == []
    worker.report(east)
    [closed] = worker.work()
    assert (closed["title"], closed["type"]) == ("Resolved: big-pods is wrong, on east", "success")
    worker.skip(hours=2)
    assert worker.work() == []


def test_each_filter_narrows_a_rule(worker):
    east = worker.cluster("east", labels={"env": "prod"})
    passing = {"clusters": ["east"], "labels": ["env=prod"], "checks": ["max-pods"]}
    worker.rule("all-match", subjects=["kubelet"], resolved=False, **passing)
    worker.rule("by-hub", clusters=["spoke"])
    worker.rule("errors", severity="error")
    for name, value in {**dict.fromkeys(passing, "x"), "subjects": "policies"}.items():
        worker.rule(name, **{name: [value]})
    worker.rule("paused", paused=True)
    for problems in ([WARNING], [problem(managed_cluster="spoke")], [WARNING], []):
        worker.report(east, *problems)
        worker.work(seconds=25)
    sent = Message.objects.order_by("rule__name", "pk").values_list("rule__name", "title")
    assert [(rule, title.partition(":")[0]) for rule, title in sent] == [
        *(("all-match", "New"), ("all-match", "Worse")),
        *(("by-hub", "Worse"), ("by-hub", "Resolved")),
        *(("errors", "Worse"), ("errors", "Resolved")),
    ]


@pytest.mark.parametrize(
    ("interval", "apart", "sizes"),
    [(40, 4, [10]), (45, 45, [2]), (60, 5, [10, 2]), (60, 15, [4, 4, 4])],
)
def test_a_spreading_problem_leaves_within_a_minute_in_as_few_messages_as_that_allows(
    worker, admin_client, interval, apart, sizes
):
    fleet = [polled(f"c{number:02}", poll_interval=interval) for number in range(sum(sizes))]
    worker.assess()
    worker.rule()
    worker.work(seconds=1)
    for cluster in fleet:
        worker.report(cluster, problem())
        worker.work(seconds=apart)
    worker.work()
    messages = list(Message.objects.order_by("pk"))
    findings = iter(Finding.objects.filter(subject="kubelet").order_by("pk"))
    for message, size in zip(messages, sizes, strict=True):
        first, *_ = islice(findings, size)
        assert message.sent_at - first.since <= timedelta(seconds=50)
        assert message.title.endswith(f"on {size} clusters")
    earlier = sum(sizes[:-1])
    assert (f"this problem that are open: {earlier}" in messages[-1].body) == bool(earlier)
    assert admin_client.get(*links_in(worker.webhook.taken[0])).context["total"] == len(fleet)


def test_a_steady_stream_is_cut_off_in_time_and_a_long_message_counts_the_rest(worker, east):
    for count in range(8, 48, 8):
        worker.report(east, *(problem(f"p{n}") for n in range(count)))
        sent = worker.work(seconds=10)
    assert [it["title"] for it in sent] == ["Findings on east: 40 new"]
    assert sent[0]["message"].count("Fix: ") == 10
    assert "- And 15 more problems" in sent[0]["message"]


@pytest.mark.parametrize(("ends_with", "last"), [([problem()], "Steady now"), ([], "Resolved")])
def test_a_finding_that_flaps_is_reported_once_and_again_when_it_is_steady(
    worker, east, ends_with, last
):
    titles = []
    for problems in [[problem()], []] * 5 + [ends_with]:
        worker.report(east, *problems)
        titles += worker.titles(seconds=25)
    assert [it.partition(":")[0] for it in titles] == ["New", "Resolved"] * 2 + ["Flapping"]
    worker.skip(minutes=57)
    assert worker.work() == []
    worker.skip(minutes=3)
    [title] = worker.titles()
    assert title.startswith(last)


def test_a_policy_that_flaps_is_called_so_only_by_its_own_finding(worker, judge, monkeypatch):
    monkeypatch.setitem(subjects, "policies", replace(subjects["policies"], judge=judge))
    east = worker.cluster("east")
    worker.rule(subjects=["policies"])
    violation, flap = problem(check="noncompliant"), problem(check="flap", title="It is flapping")
    for problems in [[violation], [], [violation], [flap], [flap, violation], [flap]]:
        judge.report(east, *problems)
        assess_due(Cluster.objects.all(), [subjects["policies"]])
        worker.work(seconds=25)
    assert str(worker.webhook.taken).lower().count("flapping") == 1


def test_what_came_and_went_while_no_worker_ran_is_still_told(worker, east):
    worker.report(east, problem())
    worker.skip(minutes=30)
    worker.report(east)
    assert worker.titles() == ["Came and went: big-pods is wrong, on east"]


def test_a_new_rule_sends_one_summary_and_later_the_closing(worker):
    east = worker.cluster("east")
    worker.report(east, problem(), problem("other"))
    worker.assess()
    rule = worker.rule()
    assert worker.titles() == ["Summary of findings on east: 2 already open"]
    rule.hourly_cap = 30
    save_rule(rule)
    worker.report(east, problem())
    assert worker.titles() == ["Resolved: other is wrong, on east"]
    worker.skip(minutes=10)
    assert worker.work() == []


def test_new_clusters_send_one_summary_once_all_their_sources_were_polled(worker, east):
    added = [Cluster.objects.create(name=it, kubernetes_version="v1.99.2") for it in "ab"]
    worker.assess()
    for cluster in added:
        assert worker.work() == []
        cluster.sources.update(outcome="not_installed")
        cluster.sources.filter(name="kubeletconfigs").update(outcome="ok")
        worker.skip(seconds=1)
        validity.mark_outdated([cluster])
        worker.report(cluster, problem())
        worker.assess()
    assert worker.titles() == ["Already open: big-pods is wrong, on 2 clusters"]
    worker.report(added[0], problem(), problem("other"))
    assert worker.titles() == ["New: other is wrong, on a"]


def test_an_upgrade_of_watchkeeper_sends_one_summary_and_calls_nothing_resolved(
    worker, east, judge, monkeypatch
):
    west = worker.cluster("west")
    worker.report(east, problem("kept"), problem("dropped"))
    worker.work()
    monkeypatch.setattr(validity, "_code_digest", lambda: "the next release")
    for cluster in (east, west):
        assert worker.work() == []
        judge.report(cluster, problem("kept"), problem("added"))
        worker.assess(cluster)
    [summary] = worker.work()
    assert summary["title"].startswith("Summary of findings on 2 clusters: 3 already open, 1 no")
    assert "resolved" not in str(summary).lower()


def test_a_cluster_that_a_label_brings_into_a_rule_is_summed_up(worker):
    east = worker.cluster("east")
    worker.rule(labels=["env=prod"])
    worker.report(east, problem())
    assert worker.work() == []
    Cluster.objects.update(labels={"env": "prod"})
    worker.skip(minutes=5)
    worker.assess()
    assert worker.titles() == ["Already open: big-pods is wrong, on east"]


def test_snapshots_and_samples_send_nothing(worker, east):
    for name in ("snapshot", "sample"):
        cluster = Cluster.objects.create(name=name, access="snapshot", is_sample=name == "sample")
        worker.report(cluster, problem())
    worker.rule("newer")
    assert (Finding.objects.filter(subject="kubelet").count(), worker.work()) == (2, [])


@pytest.mark.parametrize("subject", ["removals", "upgrades"])
def test_a_waiver_sends_nothing_and_its_end_reopens_the_finding(worker, real_judges, subject):
    east = polled("east")
    Cluster.objects.update(kubernetes_version="v1.25.3")
    east.sources.update(outcome="ok", last_success=timezone.now())
    add_log(east, audit_event(at=timezone.now() - timedelta(minutes=5)), hours=0)
    worker.assess()
    worker.rule(subjects=[subject])
    assert [it.partition(":")[0] for it in worker.titles()] == ["Already open"]
    what = {"user": APP}
    if subject == "upgrades":
        what = {"finding": "support-ended Cluster east Kubernetes 1.25"}
    ends = timezone.now() + timedelta(minutes=10)
    Waiver.objects.create(cluster=east, reason="Known", expires_at=ends, **what)
    validity.mark_outdated([east])
    worker.assess()
    assert not Finding.objects.filter(subject=subject, until=None).exists()
    assert worker.work() == []
    worker.skip(minutes=10)
    worker.assess()
    assert [it.partition(":")[0] for it in worker.titles()] == ["New"]


def test_the_end_of_support_is_one_message_for_a_fleet_and_resolves_nothing(worker, real_judges):
    end = SUPPORT["kubernetes"][Minor(1, 34)].standard_end
    for name in ("east", "west"):
        polled(name)
    Cluster.objects.update(kubernetes_version="v1.34.1")
    worker.rule(checks=["support"])
    for day, title in [
        (end - WARN_AHEAD, "Standard support of Kubernetes 1.34 ends soon"),
        (end + timedelta(days=1), "Kubernetes 1.34 is out of standard support"),
    ]:
        worker.skip(
            seconds=(datetime.combine(day, time(), UTC) - timezone.now()).total_seconds() - 9
        )
        worker.assess()
        assert worker.titles(seconds=10) == []
        worker.assess()
        assert worker.titles() == [f"New: {title}, on 2 clusters"]


def test_lost_evidence_is_never_resolved_and_a_source_that_stays_down_is_sent(worker, east):
    worker.report(east, problem())
    worker.work()
    set_state(worker, east, "unreachable")
    worker.skip(seconds=10)
    set_state(worker, east, "ok")
    assert worker.work() == []
    set_state(worker, east, "unreachable")
    worker.report(east)
    assert worker.titles() == ["New: The API server can't be reached, on east"]
    set_state(worker, east, "unauthorized")
    assert worker.titles() == ["New: The credentials are refused, on east"]
    set_state(worker, east, "ok")
    assert worker.titles() == ["Findings on east: 2 resolved"]
    worker.report(east, problem())
    worker.work()
    east.retire()
    assert (worker.work(), Notice.objects.count()) == ([], 0)


def test_a_cluster_whose_load_balancer_now_answers_with_errors_is_not_resolved(worker, east):
    set_state(worker, east, "unreachable")
    worker.work()
    set_state(worker, east, "error")
    assert worker.titles() == ["Findings on east: 3 new"]
    set_state(worker, east, "ok")
    assert worker.titles() == ["Findings on east: 3 resolved"]


def test_a_rule_takes_what_a_hub_finds_on_the_clusters_that_it_chooses(worker, admin_client):
    hub = worker.cluster("hub", labels={"env": "tools"})
    worker.cluster("hub-east", hub=hub, name_on_hub="east", labels={"env": "prod"})
    worker.cluster("west", hub=hub, labels={"env": "prod"})
    worker.cluster("north", hub=hub, labels={"env": "dev"})
    worker.cluster("south", labels={"env": "prod"})
    worker.rule("by-label", labels=["env=prod"])
    worker.rule("by-name", clusters=["hub-east"])
    worker.work()
    names = "east", "west", "north", "south"
    worker.report(hub, *(problem(key=it, managed_cluster=it) for it in names))
    by_label, by_name = sorted(worker.work(), key=lambda payload: payload["title"])
    assert "Clusters (2): east and west" in by_label["message"]
    assert "big-pods is wrong" in admin_client.get(links_in(by_label)[0]).text
    assert by_name["title"] == "New: big-pods is wrong, on east"


def test_the_hourly_cap_holds_news_back_says_so_and_loses_none(worker):
    east, rule = worker.cluster("east"), worker.rule(hourly_cap=2)
    sent = []
    for count in range(1, 6):
        worker.report(east, *(problem(f"p{n}") for n in range(count)))
        sent += worker.work()
    assert ["held back until 2026-03-04 13:00 UTC" in it["message"] for it in sent] == [False, True]
    rule.refresh_from_db()
    assert rule.held_since
    worker.skip(minutes=55)
    [held] = worker.work()
    assert held["title"] == "Findings on east: 3 new"
    assert "cap of 2 messages an hour has held back what follows" in held["message"]


def test_a_notice_shares_the_fate_of_its_finding(worker, east):
    with transaction.atomic():
        worker.report(east, problem())
        assert Notice.objects.count() == 1
        transaction.set_rollback(True)
    assert (Notice.objects.count(), worker.work()) == (0, [])


def test_a_change_while_a_message_is_worded_is_told_next(worker, east, monkeypatch):
    def word_and_close(*arguments, **options):
        monkeypatch.setattr(writing, "draft_of", draft_of)
        worker.skip(seconds=1)
        worker.report(east)
        return draft_of(*arguments, **options)

    draft_of = writing.draft_of
    monkeypatch.setattr(writing, "draft_of", word_and_close)
    worker.report(east, problem())
    assert [it.partition(":")[0] for it in worker.titles()] == ["New", "Resolved"]


def test_the_preview_gives_the_messages_that_were_sent(worker):
    east, rule = worker.cluster("east"), worker.rule(hourly_cap=6)
    worker.skip(minutes=10)
    sent = []
    for problems in [[problem()], []] * 3 + [
        [problem(f"p{n}") for n in range(3)][:n] for n in (1, 2, 3)
    ]:
        worker.report(east, *problems)
        sent += worker.titles()
    for minutes in (50, 10):
        worker.skip(minutes=minutes)
        sent += worker.titles(minutes=2)
    assert len(sent) == 8
    assert [draft.title for _, draft in preview(rule).latest][::-1] == sent
