"""A digest sums up its period, and says what couldn't be seen."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings.models import Finding
from collectors.notifications.digest.schedule import next_digest
from collectors.notifications.models import Rule
from collectors.notifications.preview import preview
from collectors.samples import loading
from collectors.samples.fleet import PROD_EAST
from tests.events.fixtures import event, store
from tests.findings.conftest import problem
from tests.notifications.conftest import WEDNESDAY, links_in


@pytest.mark.parametrize(
    ("kind", "hour", "day"), [("daily", 8, 5), ("daily", 12, 5), ("daily", 13, 4), ("weekly", 8, 9)]
)
def test_a_digest_is_due_at_its_hour_and_a_weekly_one_on_monday(kind, hour, day):
    rule = Rule(kind=kind, digest_hour=hour, started_at=WEDNESDAY)
    assert next_digest(rule) == datetime(2026, 3, day, hour, tzinfo=UTC)


@pytest.mark.usefixtures("real_judges")
def test_digests_cover_each_finding_once_and_one_covers_a_stop(worker, admin_client):
    east = worker.cluster("east")
    worker.skip(days=2)
    worker.rule(kind="daily", subjects=["kubelet"])
    worker.report(east, problem(), problem("mended"))
    worker.report(east, problem())
    began = timezone.now() - timedelta(hours=8)
    store(east, event("long", first=began, last=timezone.now(), count=81))
    assert worker.work(hours=19) == []
    [first] = worker.work(hours=2)
    assert first["title"].startswith("Daily digest: 2 opened, 1 closed, 0 blocked upgrades")
    assert "Closed: 1\n- Error: mended is wrong, on east" in first["message"]
    assert "- 41 times: BackOff on Pod" in first["message"]
    assert admin_client.get(links_in(first)[2]).context["folds"][0].total == 41

    # This one's evidence dates it before the last digest, which didn't have it.
    worker.report(east, problem(), problem("dated", since=began))
    east.sources.filter(name="events").update(outcome="forbidden")
    east.record_gap("events", began, timezone.now(), "The watch expired.")
    worker.skip(days=3)
    [second] = worker.work()
    assert second["title"].startswith("Daily digest: 1 opened, 0 closed")
    assert second["title"].endswith("1 cluster not fully seen")
    for line in ("Closed: none seen", "Events: Not permitted, on east", "Gaps in collection, on"):
        assert line in second["message"]


@pytest.mark.usefixtures("real_judges")
def test_a_digest_of_a_whole_fleet_has_every_section_and_links_that_work(
    worker, client, admin_user
):
    worker.skip(days=400)  # By then, some of the samples' releases are out of support.
    loading.load()
    rule = Rule(kind="weekly", severity="info")
    assert "matches no cluster" in preview(rule).latest[0][1].body
    Cluster.objects.update(access="token", is_sample=False)
    Finding.objects.all().delete()
    for cluster in Cluster.objects.all():
        cluster.save()
    worker.assess()
    [(_, draft)] = preview(rule).latest
    sections = {it.partition("\n")[0].partition(":")[0]: it for it in draft.body.split("\n\n")}
    assert f"- On {PROD_EAST.name}: Blocked for" in sections["Blocked upgrades"]
    assert "Standard support of" in sections["Support that ends soon, or has ended"]
    assert " events: " in sections["Noisiest policies"]
    assert " times: " in sections["Noisiest warnings"]
    assert "Not polled yet" in sections["Couldn't be seen"]
    client.force_login(admin_user)
    for link in links_in({"message": draft.body}):
        assert "errors" not in client.get(link).context, link
