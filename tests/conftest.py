import pytest
from hypothesis import HealthCheck, settings

from collectors.api.polling import poll_now
from collectors.clusters import vault
from collectors.clusters.models import Cluster
from tests.lab.browser import signed_in
from tests.lab.kubernetes import Kubernetes

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = set(item.fixturenames)
        if {"kube", "page"} & fixtures:
            item.add_marker(pytest.mark.slow)
        uses_database = {"db", "transactional_db"} & fixtures or item.get_closest_marker(
            "django_db"
        )
        if uses_database and "live_server" not in fixtures:
            item.add_marker(pytest.mark.database)


@pytest.fixture(scope="module")
def kube(tmp_path_factory):
    """A real API server, shared by the tests of one file."""
    with Kubernetes(tmp_path_factory.mktemp("kube")) as server:
        yield server


@pytest.fixture
def connect(db):
    """Register a lab server, by default with the token that has deploy/rbac.yaml."""

    def register(server, name="lab", token=None, **fields):
        return Cluster.objects.create(
            name=name,
            sealed_secrets=vault.seal({"token": token or server.reader_token}),
            **{"url": server.url, "ca_certificate": server.ca_file.read_text(), **fields},
        )

    return register


@pytest.fixture
def poll():
    """Poll one source of a cluster, and return its row."""
    return lambda cluster, source: poll_now(cluster.sources.get(name=source))


@pytest.fixture
def page(live_server, admin_user):
    """Chromium, signed in as an admin to a server on the test's own database."""
    with signed_in(live_server.url, "password") as page:
        yield page
