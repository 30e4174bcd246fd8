"""What blocks the next release is a finding, which only evidence closes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings.models import Finding
from collectors.removals.models import Fact, Written
from collectors.removals.parse.metrics import parse_metrics
from collectors.removals.store.metrics import store_scrape
from tests.answers import assess
from tests.removals.fleet import add_log, snapshot
from tests.removals.made import APP, FLOWS, FLOWS_2, HOUR, NOW, SCALERS, audit_event, metrics_page


def still_open():
    assess()
    found = Finding.objects.filter(subject="removals", until=None)
    return {it.key: it.was_confirmed for it in found}


def count_unnamed_call(cluster):
    now = timezone.now()
    scrape = parse_metrics(metrics_page(now - HOUR / 6, {FLOWS: 1}))
    store_scrape(cluster, scrape, now, began=now, scrapes=1)


@pytest.fixture
def aged_out(live, settings):
    """Give a live cluster whose one blocking call has since left the window, unwatched."""
    add_log(live, audit_event(at=timezone.now() - 72 * HOUR), hours=0)
    assert still_open() == {APP: True}
    settings.LOOK_BACK = timedelta(days=2)
    return live


def test_a_caller_has_one_title_across_the_fleet_and_links_to_its_calls(admin_client):
    calls = audit_event(), audit_event(user="system:apiserver"), audit_event(FLOWS_2)
    snapshot("plain", *calls)
    snapshot("ocp", *calls, audit_event(), openshift_version="4.12.9")
    assess()
    ocp, plain = Finding.objects.filter(subject="removals").order_by("cluster__name")
    assert (ocp.title, ocp.group) == (plain.title, plain.group)
    assert "goes in 4.13, and had 2 requests" in ocp.message
    assert (plain.since, plain.fix) == (NOW, f"Use {FLOWS_2.api_version}.")
    assert [it.user for it in admin_client.get(plain.url).context["callers"]] == [APP]


def test_gates_and_helm_releases_are_findings_too(db):
    cluster = snapshot("ocp", openshift_version="4.12.9", read_helm_releases=True)
    for name, value in [("not-upgradeable", "Not yet"), ("admin-gates", {"ack-4.12-x": "Read."})]:
        Fact.objects.create(cluster=cluster, name=name, value=value, read_at=NOW)
    Written.objects.create(
        cluster=cluster, api=SCALERS, trace="Helm", writer="shop/web", seen_at=NOW
    )
    assess()
    assert set(Finding.objects.filter(subject="removals").values_list("check_name", "name")) == {
        ("admin-gate", "admin-gates"),
        ("not-upgradeable", "version"),
        ("removed-api-in-helm", "web"),
    }
    Fact.objects.filter(name="not-upgradeable").update(value="")
    Cluster.objects.update(read_helm_releases=False)
    assert still_open() == {"ack-4.12-x": True, str(SCALERS): False}


def test_a_caller_that_is_lost_from_sight_stays_open_until_its_silence_is_watched(aged_out):
    assert still_open() == {APP: False}
    add_log(aged_out, hours=5)
    assert still_open() == {APP: False}
    add_log(aged_out)
    assert still_open() == {}


def test_a_caller_stays_open_while_unnamed_calls_may_be_its_own(aged_out):
    add_log(aged_out)
    count_unnamed_call(aged_out)
    assert still_open() == {APP: False, "": True}


def test_the_upgrade_itself_closes_the_finding(aged_out):
    Cluster.objects.update(kubernetes_version="v1.26.1")
    assert still_open() == {}


def test_unnamed_calls_close_once_a_log_names_them(live):
    count_unnamed_call(live)
    assert still_open() == {"": True}
    add_log(live, audit_event(at=timezone.now() - HOUR / 12), hours=0)
    assert still_open() == {APP: True}


def test_an_emulated_version_decides_what_is_next(live, readiness):
    add_log(live, audit_event(at=timezone.now()))
    Cluster.objects.update(kubernetes_version="v1.26.1", emulated_version="1.25")
    assert (readiness(live)["target"], readiness(live, "1.26")["verdict"]) == ("1.26", "blocked")
