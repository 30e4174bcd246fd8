from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import Sum
from django.utils import timezone

from collectors.clusters.models import Cluster, Upkeep
from collectors.events.models import Event, HourTotal, Pattern, Text
from collectors.storage.database import bytes_in_use
from collectors.storage.deleting import BATCH
from tests.events.fixtures import event, store

pytestmark = pytest.mark.postgresql


@pytest.fixture
def live(db):
    return Cluster.objects.create(name="live", retention_days=2)


def run_upkeep():
    Upkeep.request()
    Upkeep.run_if_due(1)


def aged(name, days, **fields):
    last = timezone.now() - timedelta(days=days)
    texts = {"message": f"said by {name} only", "reason": name, "about": f"Pod/pod-{name}"}
    return event(name, first=last - timedelta(hours=3), last=last, count=9, **texts, **fields)


def row_counts():
    return {it.__name__: it.objects.count() for it in apps.get_app_config("events").get_models()}


def test_old_events_go_with_all_that_only_they_used(live, names):
    store(live, aged("kept", 1))
    before = row_counts()
    store(live, *(aged(f"old{n}", 3) for n in range(BATCH + 1)))
    run_upkeep()
    assert row_counts() == before
    assert HourTotal.objects.aggregate(it=Sum("occurrences"))["it"] == 9
    assert names(q="said by") == names(q="pod-k") == ["kept"]


def test_retention_leaves_snapshots_alone(snapshot, settings):
    settings.MAX_EVENTS = 1
    store(snapshot, aged("a", 900), aged("b", 901))
    run_upkeep()
    assert snapshot.events.count() == 2


def test_past_the_cap_the_oldest_go_and_the_loss_is_a_gap(live, settings, names):
    settings.MAX_EVENTS = 2
    other = Cluster.objects.create(name="other")
    store(live, aged("a", 0.1), aged("c", 0.3))
    store(other, aged("b", 0.2), aged("d", 0.4))
    run_upkeep()
    assert names() == ["a", "b"]
    assert "WATCHKEEPER_MAX_EVENTS" in other.gaps.get().reason


def test_a_deleted_cluster_vanishes_at_once_and_its_rows_later(live, names):
    store(live, aged("a", 1))
    live.retire()
    assert names() == []
    Cluster.objects.create(name="live")
    run_upkeep()
    assert not any(model.objects.exists() for model in (Event, HourTotal, Pattern, Text))
    assert Cluster._base_manager.count() == 1


@pytest.mark.slow
def test_storage_stops_growing_under_a_steady_load(transactional_db, live):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL reuses space only when autovacuum has come round")
    sizes = []
    for round in range(8):
        store(live, *(aged(f"r{round}-{chr(97 + n % 26)}{n}", 3) for n in range(1500)))
        sizes.append(bytes_in_use())
        run_upkeep()
    assert max(sizes[4:]) < 1.2 * max(sizes[:4])
