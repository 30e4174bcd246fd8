import re
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from collectors.clusters.models import Cluster, Heartbeat, Source
from collectors.samples import loading
from collectors.samples.fleet import PROD_EAST, PROD_WEST
from dashboard.access.models import Token, User
from tests.lab.programs import missing

HERE = Path(__file__).parent
RULES = HERE.parents[1] / "deploy" / "alerts.yaml"


def promtool(*arguments, **options):
    if not shutil.which("promtool"):  # conda-forge's prometheus lacks it
        missing("needs promtool on PATH: it comes with Prometheus")
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def scrape(client, db):
    token = Token.issue(User.objects.create(username="prometheus"))
    return lambda: client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).text


def values(text, name, **labels):
    """A metric's samples that have these labels, by the values of their other labels."""
    (family,) = (it for it in text_string_to_metric_families(text) if it.name.endswith(f"r_{name}"))
    return {
        " ".join(value for key, value in sample.labels.items() if key not in labels): sample.value
        for sample in family.samples
        if labels.items() <= sample.labels.items()
    }


def test_a_source_reports_its_state_freshness_and_poll_time(scrape):
    read = timezone.now() - timedelta(hours=1)
    east = Cluster.objects.create(name="east")
    east.sources.filter(name="events").update(outcome="ok", last_success=read, seconds_taken=1.5)
    Cluster.objects.create(name="dump", access="snapshot")
    Cluster.objects.create(name="hidden").groups.add(Group.objects.create(name="others"))
    text = scrape()
    assert values(text, "source_state", source="events") == {"east stale": 1}
    assert values(text, "source_poll_duration_seconds") == {"east events": 1.5}
    assert values(text, "source_last_success_timestamp_seconds") == {
        "east events": pytest.approx(read.timestamp(), abs=0.001)
    }
    assert values(text, "cluster_paused") == {"east": 0}


def test_what_was_never_read_has_no_zero(scrape):
    Cluster.objects.create(name="east")
    text = scrape()
    assert values(text, "policy_episodes") == values(text, "kubelet_findings") == {}
    assert values(text, "readiness", cluster="east") == {"blocked": 0, "ready": 0, "unknown": 1}


@pytest.mark.slow
def test_the_sample_fleets_troubles_are_in_the_metrics(scrape, admin_client):
    loading.load()
    for cluster in Cluster.objects.all():
        cluster.access = "token"
        cluster.save()
    Source.objects.update(outcome="ok", last_success=timezone.now())
    Heartbeat.record_beat()
    text = scrape()
    findings = admin_client.get("/api/v1/kubelet", {"cluster": PROD_EAST.name}).json()["items"]
    errors = values(text, "kubelet_findings", severity="error")
    assert errors[PROD_EAST.name] == sum(it["severity"] == "error" for it in findings) > 0
    assert errors[PROD_WEST.name] == 0
    assert sum(values(text, "policy_episodes", kind="flood").values()) > 0
    assert values(text, "readiness", verdict="blocked")[PROD_EAST.name] == 1
    promtool("check", "metrics", input=text)
    for name in re.findall(r"watchkeeper_\w+", RULES.read_text()):
        assert re.search(rf"\n{name}[{{ ]", text)


@pytest.mark.parametrize("count", [1, 20])
def test_a_scrape_takes_a_fixed_number_of_queries(scrape, django_assert_num_queries, count):
    for number in range(count):
        Cluster.objects.create(name=f"c{number}")
    scrape()
    with django_assert_num_queries(9):
        scrape()


@pytest.mark.slow
def test_the_alert_rules_fire_for_trouble_and_only_for_trouble():
    promtool("check", "rules", "--lint-fatal", RULES)
    promtool("test", "rules", HERE / "alerts_test.yaml")


@pytest.mark.parametrize("url", ["/", "/events/", "/missing/", "/admin/", "/admin/auth/group/"])
def test_a_stopped_worker_or_beat_is_a_banner(admin_client, url):
    def banner():
        return re.findall(r'role="alert"><strong>(.*?)<', admin_client.get(url).text)

    earlier = timezone.now() - timedelta(minutes=2)
    Heartbeat.record_beat()
    assert banner() == []
    Heartbeat.objects.update(worker_at=earlier)
    assert banner() == ["Collection has stalled."]
    Heartbeat.objects.update(beat_at=earlier)
    assert banner() == ["Nothing is being collected."]
    Heartbeat.record_beat()
    Heartbeat.run_if_due(1)
    assert banner() == []


def test_the_banner_appears_on_a_page_that_was_left_open(page):
    page.clock.install()
    page.goto("/")
    Heartbeat.objects.create(worker_at=timezone.now() - timedelta(minutes=2))
    page.clock.run_for(31_000)
    expect(page.get_by_text("Collection has stalled.")).to_be_visible()


def test_a_probe_needs_no_login_and_no_known_host(client, db):
    assert client.get("/healthz", headers={"Host": "10.0.0.7:8000"}).text == "ok\n"
