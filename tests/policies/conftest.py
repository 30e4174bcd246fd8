import pytest
from django.db import transaction
from django.utils import timezone
from django.utils.html import strip_tags

from collectors.api.follow import Change
from collectors.clusters.models import Cluster
from collectors.findings.validity import mark_outdated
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
def polled(db):
    """Create a live cluster whose sources have all just been polled."""

    def create(name="polled", **fields):
        cluster = Cluster.objects.create(name=name, **fields)
        cluster.sources.update(outcome="ok", last_success=timezone.now())
        return cluster

    return create


@pytest.fixture
def words(admin_client):
    """Get the text of a page."""

    def get(path="/policies/", **params):
        response = admin_client.get(path, params)
        assert response.status_code == 200
        return " ".join(strip_tags(response.text).split())

    return get


@pytest.fixture
def read():
    """Store objects of one kind as `ingest` does."""

    def store(cluster, *items, captured_at=None):
        (kind,) = (it for it in registry.subjects["policies"].file_kinds if _is_for(it, items[0]))
        with transaction.atomic():
            mark_outdated([cluster])
            return kind.store(cluster, items, captured_at or cluster.now())

    return store


@pytest.fixture
def watch():
    """Store objects of one kind as a poll does."""

    def store(cluster, *items, change="MODIFIED", now=None, **options):
        (kind,) = (kind for kind in KINDS if _is_for(kind, items[0]))
        batch = Batch(cluster, now or timezone.now(), polled=True, **options)
        batch.store(kind.parse, [Change(change, item) for item in items])
        mark_outdated([cluster])

    return store


@pytest.fixture
def items(admin_client):
    """The `policies` API route."""

    def get(**params):
        response = admin_client.get("/api/v1/policies", {"limit": 1000, **params})
        assert response.status_code == 200, response.content
        return response.json()["items"]

    return get
