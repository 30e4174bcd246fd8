from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from tests.events.fixtures import at, event, store


@pytest.fixture
def snapshot(db):
    return Cluster.objects.create(name="prod", access="snapshot", captured_at=at(600))


@pytest.fixture
def names(admin_client):
    """The names of the events that the API lists for some parameters."""

    def listed(**params):
        response = admin_client.get("/api/v1/events", params)
        assert response.status_code == 200, response.content
        return sorted(item["name"] for item in response.json()["items"])

    return listed


@pytest.fixture
def busy_cluster(transactional_db):
    """A live cluster with one warning in each of the last 150 minutes, for the browser tests."""
    cluster, now = Cluster.objects.create(name="prod", poll_interval=600), timezone.now()
    cluster.sources.update(outcome="ok", last_success=now)
    store(
        cluster,
        *(
            event(
                f"e{n}",
                "shop" if n % 3 else "db",
                now - timedelta(minutes=n + 1),
                about=f"Pod/pod-{n:03}",
                message=f"Message number {n}.",
            )
            for n in range(150)
        ),
    )
    return cluster
