from pathlib import Path

import pytest

from collectors.hubs.configuring import DiscoverySettings, configure
from tests.policies.test_polling import install

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.fixture
def hub(kube, connect):
    """A real server with the hub's CRDs, registered with discovery on."""
    install(kube, "managedclusters")
    cluster = connect(kube, "hub")
    configure(cluster, DiscoverySettings())
    return cluster


@pytest.fixture
def clusters(admin_client):
    """Return the API's clusters by name."""

    def get(**query):
        items = admin_client.get("/api/v1/clusters", query).json()["items"]
        return {item["name"]: item for item in items}

    return get


@pytest.fixture
def findings(admin_client):
    """Return the cluster and the check of each open finding of a subject."""

    def get(subject="sources"):
        items = admin_client.get("/api/v1/findings", {"subject": subject}).json()["items"]
        return sorted((item["cluster"], item["check"]) for item in items)

    return get
