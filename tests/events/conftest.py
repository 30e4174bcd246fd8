import pytest

from collectors.clusters.models import Cluster
from tests.events.fixtures import at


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
