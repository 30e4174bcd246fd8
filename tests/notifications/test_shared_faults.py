"""A fault that both health and the upgrade checklist find is one fault to the reader."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.findings.models import Finding
from collectors.notifications.findings.faults import MAY_SHARE_FAULT, count_faults, fault_of
from collectors.notifications.models import Rule
from collectors.notifications.preview import preview
from collectors.removals.models import Waiver
from collectors.subjects.judgement import Severity
from collectors.subjects.registry import subjects
from tests.findings.conftest import Script, problem
from tests.upgrades import objects as o
from tests.upgrades.conftest import snapshot  # noqa: F401

NODE_DOWN = {
    "health": problem("n1", check="node-not-ready", title="Down"),
    "upgrades": problem(
        "n1", check="nodes", key="node-not-ready ", title="In the way", severity=Severity.WARNING
    ),
}


@pytest.fixture
def found_by(worker, monkeypatch):
    """Have these subjects, and no other, find that a node is down."""
    scripts = {name: Script() for name in NODE_DOWN}
    for name, script in scripts.items():
        monkeypatch.setitem(subjects, name, replace(subjects[name], judge=script))
    east = worker.cluster("east")
    worker.skip(minutes=1)

    def report(*names):
        for name, script in scripts.items():
            script.report(east, *[NODE_DOWN[name]] * (name in names), sources=["version"])
        worker.assess()

    report.cluster = east
    return report


def headlines(worker):
    return [title.removesuffix(", on east") for title in worker.titles(seconds=30)]


def test_the_real_checks_of_both_subjects_agree_on_each_fault(snapshot):  # noqa: F811
    master = o.node("master-0", ready=False, labels={"node-role.kubernetes.io/control-plane": ""})
    snapshot("plain", "1.33.2", master)
    broken = o.operator(Available=False, Degraded=True), o.pool(holding="Degraded")
    snapshot("openshift", "4.20.8", o.node(ready=False), o.cluster_version(Failing=True), *broken)
    health, upgrades = (
        Finding.objects.filter(MAY_SHARE_FAULT, subject=it) for it in ("health", "upgrades")
    )
    assert {*map(fault_of, health)} == {*map(fault_of, upgrades)}
    assert count_faults(health | upgrades) == Finding.objects.filter(subject="health").count() == 6


def test_it_opens_with_the_first_finding_and_closes_with_the_last(worker, found_by):
    worker.rule()
    for names, expected in [
        (["health"], ["New: Down"]),
        (["health", "upgrades"], []),
        (["health"], []),
        ([], ["Resolved: Down"]),
        (["upgrades"], ["New: In the way"]),
        (["health", "upgrades"], ["Worse: Down"]),
        (["upgrades"], []),
        ([], ["Resolved: In the way"]),
    ]:
        found_by(*names)
        assert headlines(worker) == expected, names


def test_a_message_a_summary_a_preview_and_a_digest_each_have_it_once(worker, found_by):
    rule, digest = worker.rule(), Rule(kind="daily")
    worker.work(seconds=1)
    found_by("upgrades")
    found_by("health", "upgrades")
    worker.rule("newer")
    assert sorted(headlines(worker)) == ["Already open: Down", "New: Down"]
    worker.skip(minutes=5)
    assert headlines(worker) == []
    assert [draft.title for _, draft in preview(rule).latest] == ["New: Down, on east"]
    for names, closed in (["upgrades"], 0), ([], 1):
        found_by(*names)
        worker.skip(seconds=1)
        [(_, draft)] = preview(digest).latest
        assert draft.title.startswith(f"Daily digest: 1 opened, {closed} closed")
        assert f"Findings open now: {1 - closed}." in draft.body
        assert (draft.body.count("Down"), draft.body.count("In the way")) == (1 + closed, 0)
    assert headlines(worker) == ["Resolved: Down"] * 2


def test_a_rule_on_one_subject_hears_of_that_subject_alone(worker, found_by):
    worker.rule(subjects=["upgrades"])
    found_by("health", "upgrades")
    assert headlines(worker) == ["New: In the way"]
    found_by("health")
    assert headlines(worker) == ["Resolved: In the way"]


def test_a_waiver_of_the_checklists_finding_leaves_the_fault_open(worker, found_by, monkeypatch):
    monkeypatch.setitem(NODE_DOWN, "health", replace(NODE_DOWN["health"], severity=Severity.INFO))
    worker.rule(severity="info")
    found_by("health", "upgrades")
    assert headlines(worker) == ["New: In the way"]
    ends, waived = timezone.now() + timedelta(days=1), "node-not-ready KubeletConfig n1"
    Waiver.objects.create(cluster=found_by.cluster, reason="Known", expires_at=ends, finding=waived)
    found_by("health")
    worker.skip(minutes=5)
    assert headlines(worker) == []
    found_by()
    assert headlines(worker) == ["Resolved: Down"]
