from datetime import UTC, datetime
from itertools import groupby

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings.validity import mark_outdated
from collectors.kubelet.sources import KINDS
from collectors.objects.store import finish_list, store_from_file, store_from_poll
from tests.kubelet.objects import NEW, OLD, node, pool

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def snapshot(db):
    """Make a snapshot, or add to one, from objects that were captured at one time."""

    def store(*objects, name="east", version="4.18.1", at=NOON):
        defaults = {"access": "snapshot", "openshift_version": version, "captured_at": at}
        cluster, _ = Cluster.objects.get_or_create(name=name, defaults=defaults)
        for name, batch in groupby(objects, key=lambda item: item["kind"]):
            kind = next(kind for kind in KINDS if kind.name == name)
            store_from_file(kind, cluster, list(batch), at)
        mark_outdated([cluster])
        return cluster

    return store


@pytest.fixture
def fleet(snapshot):
    workers = (node(f"worker-{number}") for number in range(3))
    routers = (node(f"router-{number}", roles=["infra"]) for number in range(2))
    machines = pool(), pool("infra", machines=2), *workers, *routers
    return snapshot(OLD, NEW, *machines), snapshot(OLD, *machines, name="west")


@pytest.fixture
def live(db):
    """Make a live cluster whose last poll listed these objects, and ended with this outcome."""

    def store(*objects, name="live", outcome="ok"):
        cluster, _ = Cluster.objects.get_or_create(name=name, openshift_version="4.18.1")
        now = timezone.now()
        for kind in KINDS:
            store_from_poll(kind, cluster, [it for it in objects if it["kind"] == kind.name], now)
            finish_list(kind, cluster, "", now)
        cluster.sources.update(outcome=outcome, last_success=now)
        mark_outdated([cluster])
        return cluster

    return store
