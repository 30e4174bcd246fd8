"""A refusal changes nothing, and files never spoil what a cluster already has."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.files import limits
from collectors.findings.models import Assessment
from dashboard.management.base import prepare
from tests.files.builders import as_json, as_lines, as_tar, cluster_version, event, listed
from tests.lab.programs import sample
from tests.removals.made import FLOWS, HOUR, PODS, audit_event, stamp

LOG = as_lines(audit_event(), audit_event(PODS))


def kube_system(uid):
    metadata = {"name": "kube-system", "uid": uid}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}


def node(name):
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}


def every_row():
    """The cluster is in doubt while files are scanned, and is then judged again."""
    rows = {model: list(model._base_manager.order_by("pk").values()) for model in apps.get_models()}
    answers = Assessment.objects.all()
    return rows | {Assessment: {it.pk: (it.stored_summary, it.trust_level) for it in answers}}


REFUSED = {
    "event has no name": as_json(event("")),
    "table output": b"LAST SEEN   TYPE\n5m          Normal\n",
    "over 3 files": as_tar({"a": LOG, "b": as_json(event("b")), "c": b"", "d": b""}),
    "their clusterID is other, and that of case is ours": as_tar(
        {"a": LOG, "b": as_json(listed(event("b"), cluster_version("4.14.1", "other")))}
    ),
    "their kube-system namespace UID is other": as_json(listed(event("b"), kube_system("other"))),
    "more than one cluster": as_lines(*(cluster_version("4.14.1", id) for id in ("ours", "other"))),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_changes_no_row(read, monkeypatch, cause):
    read(as_json(listed(event(), cluster_version("4.12.7", "ours"), kube_system("ours"))))
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    before = every_row()
    with pytest.raises(CommandError, match=cause):
        read(REFUSED[cause], at="2025-01-01 00:00", cluster_version="4.15")
    assert every_row() == before


@pytest.mark.parametrize("cause", ["event has no name", "over 3 files", "more than one cluster"])
def test_a_refusal_leaves_no_trace_of_a_new_cluster(read, monkeypatch, cause):
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    prepare()
    before = every_row()
    with pytest.raises(CommandError, match=cause):
        read(REFUSED[cause], at="2025-01-01 00:00")
    assert every_row() == before


def test_a_polled_cluster_refuses_other_clusters_files_and_outranks_its_own(
    kube, connect, poll, read
):
    kube.apply(node("real"))
    cluster = connect(kube)
    for source in ("version", "nodes"):
        poll(cluster, source)
    prepare()
    before = every_row()
    for foreign, cause in [
        (cluster_version("4.9.1"), "from an OpenShift cluster"),
        (kube_system("other"), "from another cluster"),
    ]:
        with pytest.raises(CommandError, match=cause):
            read(as_json(listed(event(), foreign)), cluster=cluster.name)
    assert every_row() == before
    own = kube_system(Cluster.objects.get().kube_system_uid)
    printed = read(as_json(listed(event(), node("ghost"), own)), cluster=cluster.name).printed
    assert "1 object: Node is polled, and a poll outranks a file" in printed
    assert "ghost" not in str(every_row())


def test_events_older_than_the_retention_are_told_of(read):
    Cluster.objects.create(name="case", retention_days=7)
    ages = [timezone.now() - timedelta(days=days) for days in (1, 8, 9)]
    dump = as_lines(*(event(f"e{n}", stamp(time)) for n, time in enumerate(ages)))
    warning = "Retention will soon delete 2 events: case keeps nothing older than 7 days."
    assert warning in read(dump).printed
    assert "Retention will soon delete the history" in read(LOG).printed
    assert "Retention" not in read(dump, cluster="snapshot").printed


@pytest.mark.slow
def test_a_later_audit_log_leaves_a_must_gathers_answers_standing(read, api):
    cluster = read(sample("openshift/must-gather-4.9.tar.xz"))
    (before,) = api("readiness", target="4.13")
    start = cluster.now() + 30 * 24 * HOUR
    later = read(as_lines(*(audit_event(PODS, at=start + n * HOUR / 2) for n in range(50))))
    (after,) = api("readiness", target="4.13")
    requests = [{it["api"]: it["requests"] for it in one["findings"]} for one in (before, after)]
    assert (after["verdict"], requests[1][str(FLOWS)]) == ("unknown", 934)
    assert requests[0] == requests[1]
    assert "Warnings, last hour: None" not in later.printed
