"""When a cluster is judged again, and when a finding opens, changes and closes."""

from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.clusters.trust import Level, with_sources
from collectors.findings import assessing
from collectors.findings.answers import answers_for, bring_up_to_date
from collectors.findings.models import GRACE, Assessment, Assessor, Finding
from collectors.findings.validity import mark_changed
from collectors.subjects.judgement import Severity
from collectors.subjects.upkeep import prune
from tests.findings.conftest import polled, problem


def shown(cluster):
    summary = answers_for(with_sources(Cluster.objects.all()))[cluster.pk]["kubelet"].summary
    return str(summary.tone), summary.text, summary.detail


def work():
    Assessor.objects.update_or_create(pk=1, defaults={"due_at": timezone.now()})
    Assessor.run_if_due(1)


def test_a_finding_keeps_its_id_and_age_while_its_wording_and_severity_move(judge, listed):
    east = polled("east")
    judge.report(east, problem(message="2 nodes", severity=Severity.WARNING))
    (before,) = listed()
    judge.report(east, problem(message="3 nodes", title="Reworded"))
    (after,) = listed(state="all")
    assert (after["id"], after["since"]) == (before["id"], before["since"])
    assert (after["message"], after["severity"], after["until"]) == ("3 nodes", "error", None)


def test_evidence_closes_a_finding_and_its_return_is_a_new_one(judge, listed):
    east = polled("east")
    judge.report(east, problem())
    (first,) = listed()
    judge.report(east)
    assert listed() == []
    judge.report(east, problem())
    (closed,), (reopened,) = listed(state="closed"), listed()
    assert closed["id"] == first["id"] != reopened["id"]
    assert closed["since"] < closed["until"] < reopened["since"]


def test_a_problem_that_returns_is_no_older_than_its_last_closing(judge, listed):
    east, old = polled("east"), problem(since=timezone.now() - timedelta(days=3))
    for problems in ([old], [], [old]):
        judge.report(east, *problems)
        listed()
    assert listed()[0]["since"] == listed(state="closed")[0]["until"]


def test_a_failing_source_leaves_a_finding_open_and_unconfirmed_until_it_recovers(judge, listed):
    east = polled("east")
    judge.report(east, problem())
    assert listed()[0]["confirmed"]
    source = east.sources.filter(name="kubeletconfigs")
    source.update(outcome="forbidden")
    judge.report(east)
    (item,) = listed(subject="kubelet")
    assert (item["confirmed"], item["doubt"]) == (False, "Kubelet configs: Not permitted")
    source.update(outcome="ok")
    judge.report(east)
    assert listed() == []


def test_a_judge_can_withhold_its_leave_to_close(judge, listed):
    east = polled("east")
    judge.report(east, problem("seen"), problem("unseen"))
    listed()
    judge.report(east, can_close=lambda it: it.name == "seen")
    assert [(it["name"], it["confirmed"]) for it in listed()] == [("unseen", False)]


def test_pages_judge_nothing_twice(judge, admin_client):
    polled("east")
    for url in ("/", "/findings/", "/metrics", "/clusters/east/", "/api/v1/findings"):
        assert admin_client.get(url).status_code == 200
    work()
    assert judge.judged == ["east"]


@pytest.mark.parametrize(
    ("source", "again"), [("kubeletconfigs", 1), ("version", 1), ("events", 0)]
)
def test_the_worker_judges_again_when_the_subjects_data_changed(judge, source, again):
    east, _ = polled("east"), polled("west")
    work()
    mark_changed(east, source)
    work()
    assert judge.judged == ["east", "west", *["east"] * again]


def test_the_worker_judges_again_when_the_answer_runs_out_or_a_setting_differs(judge, settings):
    judge.report(polled("east"), valid_until=timezone.now())
    polled("west")
    work()
    work()
    assert judge.judged == ["east", "west", "east"]
    settings.MAX_EVENTS += 1
    work()
    assert judge.judged[3:] == ["east", "west"]


def test_an_assessment_runs_out_when_its_source_would_be_stale(judge, time_machine):
    east = polled("east")
    work()
    stale_at = east.sources.get(name="kubeletconfigs").last_success + timedelta(minutes=5)
    time_machine.move_to(stale_at - timedelta(seconds=1), tick=False)
    work()
    assert judge.judged == ["east"]
    time_machine.move_to(stale_at, tick=False)
    work()
    work()
    assert judge.judged == ["east", "east"]
    assert east.assessments.get(subject="kubelet").trust_level == Level.STALE


def test_a_change_during_a_judgement_is_not_missed(judge):
    east = polled("east")
    judge.meanwhile = mark_changed
    work()
    judge.meanwhile = lambda cluster: None
    work()
    work()
    assert judge.judged == ["east", "east"]
    assert shown(east) == ("ok", "Fine", "")


def test_a_slow_judgement_does_not_replace_a_later_one(judge, listed):
    east = polled("east")

    def overtake(cluster):
        judge.meanwhile = lambda cluster: None
        judge.report(east, problem())
        bring_up_to_date(Cluster.objects.all())
        del judge.judgements[east.pk]

    judge.meanwhile = overtake
    assert [item["name"] for item in listed()] == ["big-pods"]


def test_what_is_outdated_and_cannot_be_stored_is_not_shown_as_current(judge, listed, monkeypatch):
    def fail(*_):
        raise OperationalError("database or disk is full")

    east, west = polled("east"), polled("west")
    judge.report(west, problem())
    work()
    Assessment.objects.update(valid_until=timezone.now() - GRACE)
    monkeypatch.setattr(assessing, "_store", fail)
    assert bring_up_to_date(Cluster.objects.all()) == 2
    assert shown(east) == ("unknown", "Unknown", "Not assessed yet")
    assert shown(west) == ("bad", "Faulty", "Not assessed yet")
    assert [item["confirmed"] for item in listed()] == [False]


def test_a_judge_that_fails_on_one_cluster_closes_nothing_and_spares_the_others(judge, listed):
    east, west = polled("east"), polled("west")
    judge.report(east, problem())
    work()
    judge.report(east)
    judge.report(west, problem())
    judge.meanwhile = lambda cluster: 1 / (cluster != east)
    assert {it["cluster"]: it["confirmed"] for it in listed()} == {"east": False, "west": True}
    assert shown(east) == ("unknown", "Unknown", "Watchkeeper failed: see its log")


def test_retention_takes_closed_findings_and_keeps_open_ones(judge):
    east, long_ago = polled("east"), timezone.now() - timedelta(days=31)
    judge.report(east, *(problem(name, since=long_ago) for name in ("open", "old", "recent")))
    work()
    Finding.objects.filter(name="old").update(until=long_ago)
    Finding.objects.filter(name="recent").update(until=timezone.now())
    prune(east)
    assert set(Finding.objects.values_list("name", flat=True)) == {"open", "recent"}


def test_a_cluster_deleted_while_it_is_judged_leaves_no_finding(judge, listed):
    judge.report(polled("east"), problem())
    judge.meanwhile = Cluster.retire
    assert listed() == []
    assert not Finding.objects.exists()
    assert not Assessment.objects.exists()
