"""Every surface gives the same verdict on evidence that is in doubt, and the same cause."""

import html
from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from tests.answers import assess
from tests.removals.fleet import add_log, run_readiness, snapshot, text_of
from tests.removals.made import HOUR

DENIAL = "The role may not get metrics"


@pytest.fixture
def says(admin_client):
    """Check the verdict and its cause for the only cluster, wherever they are shown."""

    def check(verdict, cause):
        assess()
        cluster = Cluster.objects.get()
        [item] = admin_client.get("/api/v1/readiness").json()["items"]
        code, printed = run_readiness()
        assert (item["verdict"], code) == (verdict, {"ready": 0, "unknown": 4}[verdict])
        page = f"/removals/clusters/{cluster}/"
        pages = [html.unescape(text_of(admin_client.get(url))) for url in (page, "/removals/")]
        report = text_of(admin_client.get(page, {"format": "md"}))
        assert f": {verdict} " in report
        for text in (*pages, report, printed, " ".join(item["reasons"])):
            assert cause in text
        for text in pages:
            assert (f"Ready for {item['target_name']}" in text) == (verdict == "ready")
        series = f'watchkeeper_readiness{{cluster="{cluster}",verdict="{verdict}"}} 1.0'
        is_exported = not cluster.is_snapshot
        assert (series in admin_client.get("/metrics").text) == is_exported

    return check


@pytest.mark.parametrize(
    ("age", "verdict", "cause"),
    [
        (22, "unknown", "Nothing has watched for calls since"),
        (22, "unknown", DENIAL),
        (0, "ready", DENIAL),
    ],
)
def test_only_a_recent_log_stands_in_for_denied_metrics(live, says, age, verdict, cause):
    live.sources.filter(name="metrics").update(outcome="forbidden", error=DENIAL)
    add_log(live, end=timezone.now() - age * HOUR)
    says(verdict, cause)


def pause(cluster):
    Cluster.objects.update(paused=True)


def stop_polling(cluster):
    cluster.sources.update(last_success=timezone.now() - timedelta(days=1))


def leave_unfinished(cluster):
    cluster.incomplete_reads.create(reason="The read of the files was not finished.")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (pause, "Polling is paused"),
        (stop_polling, "Is the worker"),
        (leave_unfinished, "not finished"),
    ],
)
def test_a_doubt_rules_out_ready_even_where_nothing_is_removed(live, says, readiness, spoil, cause):
    Cluster.objects.update(kubernetes_version="v1.27.3")
    assert "1.28 removes nothing" in readiness(live)["why"]
    assert readiness(live, "1.27")["verdict"] == "ready"
    spoil(live)
    says("unknown", cause)
    assert readiness(live, "1.27")["verdict"] == "unknown"


@pytest.mark.parametrize("sources", [[], ["apirequestcounts"], ["files"]])
def test_a_snapshot_is_not_ready_while_it_is_read_in_part(says, readiness, sources):
    cluster = snapshot("case", kubernetes_version="1.27")
    cluster.incomplete_reads.create(reason="The archive is cut short.", sources=sources)
    says("unknown", "The archive is cut short.")
    cluster.incomplete_reads.all().delete()
    assert readiness(cluster)["verdict"] == "ready"


def test_a_limit_to_some_namespaces_matters_only_for_helm_releases(live, says):
    add_log(live)
    Cluster.objects.update(namespaces=["shop"])
    says("ready", "Only these namespaces are read")
    Cluster.objects.update(read_helm_releases=True)
    says("unknown", "Only these namespaces are read")
