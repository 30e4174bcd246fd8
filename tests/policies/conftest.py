import pytest
from django.db import transaction
from django.utils import timezone

from collectors.api.follow import Change
from collectors.clusters.models import Cluster
from collectors.policies.kinds import KINDS
from collectors.policies.store import Batch
from collectors.subjects import registry
from tests.policies.objects import at


def _is_for(kind, item):
    return item["apiVersion"].startswith(f"{kind.group}/") and kind.kind in (item["kind"], "*")


@pytest.fixture
def snapshot(db):
    def create(name="hub", captured_at=None, **fields):
        captured_at = captured_at or at(3600)
        return Cluster.objects.create(
            name=name, access="snapshot", captured_at=captured_at, **fields
        )

    return create


@pytest.fixture
def hub(snapshot):
    return snapshot()


@pytest.fixture
def live(db):
    return Cluster.objects.create(name="live")


@pytest.fixture
def read():
    """Store objects of one kind as `ingest` does."""

    def store(cluster, *items, captured_at=None):
        (kind,) = (kind for kind in registry.file_kinds if _is_for(kind, items[0]))
        with transaction.atomic():
            return kind.store(cluster, items, captured_at or cluster.now())

    return store


@pytest.fixture
def watch():
    """Store objects of one kind as a poll does."""

    def store(cluster, *items, change="MODIFIED", now=None, **options):
        (kind,) = (kind for kind in KINDS if _is_for(kind, items[0]))
        batch = Batch(cluster, now or timezone.now(), polled=True, **options)
        batch.store(kind.parse, [Change(change, item) for item in items])

    return store


@pytest.fixture
def items(admin_client):
    """The `policies` API route."""

    def get(**params):
        response = admin_client.get("/api/v1/policies", {"limit": 1000, **params})
        assert response.status_code == 200, response.content
        return response.json()["items"]

    return get
