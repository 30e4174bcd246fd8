from datetime import UTC, datetime
from itertools import groupby

import pytest

from collectors.clusters.models import Cluster
from collectors.kubelet.store import store_objects

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def snapshot(db):
    """Make a snapshot, or add to one, from objects that were captured at one time."""

    def store(*objects, name="east", version="4.18.1", at=NOON):
        defaults = {"access": "snapshot", "openshift_version": version, "captured_at": at}
        cluster, _ = Cluster.objects.get_or_create(name=name, defaults=defaults)
        for _, batch in groupby(objects, key=lambda item: item["kind"]):
            store_objects(cluster, list(batch), at)
        return cluster

    return store
