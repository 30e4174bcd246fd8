"""The fixtures and markers that all tests share."""

from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from types import SimpleNamespace

import pytest
from django.conf import settings as django_settings
from hypothesis import HealthCheck, settings

from collectors.api import connection
from collectors.api.visiting import poll_now
from collectors.clusters import vault
from collectors.clusters.models import Cluster
from collectors.findings import assessing
from tests.lab.browser import signed_in
from tests.lab.kubernetes import OLD, Kubernetes
from tests.lab.migrated import copy_migrated_database, load_migrated_database
from tests.lab.sharing import SharedKubernetes
from tests.lab.sql_coverage import NoteStatements, RepeatChosen

# A test is marked by the fixtures that it uses.
DATABASES = {"db", "transactional_db"}
SERVERS = {"kube", "own_kube", "shared_server", "shared_old_server", "rig", "redis"}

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
        in_browser = {"page", "live_server"} <= fixtures or _starts_a_browser(item.function)
        uses_database = DATABASES & fixtures or item.get_closest_marker("django_db")
        if in_browser:
            item.add_marker(pytest.mark.browser)
        if in_browser or SERVERS & fixtures:
            item.add_marker(pytest.mark.slow)
        is_quick = not item.get_closest_marker("slow")
        if item.get_closest_marker("postgresql") or (uses_database and is_quick):
            item.add_marker(pytest.mark.database)


class SlowFilesFirst:
    """Quick files run last, so that no process is left with a long file while the others idle."""

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
        items.sort(key=lambda item: (-slow[item.path], item.path))


def pytest_addoption(parser):
    parser.addoption("--note-sql", action="store_true", help="note each test's SQL statements")
    parser.addoption("--repeat-sql", action="store_true", help="run enough tests to repeat them")


def pytest_configure(config):
    if config.option.note_sql:
        config.pluginmanager.register(NoteStatements(config))
    if config.option.repeat_sql:
        config.pluginmanager.register(RepeatChosen())
    if hasattr(config, "workerinput"):  # This is one of pytest-xdist's processes.
        config.pluginmanager.register(SlowFilesFirst())


def _starts_a_browser(test):
    return "signed_in" in test.__code__.co_names and test.__globals__.get("signed_in") is signed_in


@pytest.fixture(scope="session")
def django_db_keepdb():
    """Django is given a database that is already migrated."""
    return True


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Each process has its own folder and PostgreSQL, so no name needs pytest-django's suffix."""
    if server := django_settings.LAB_POSTGRES:
        load_migrated_database(server, server.create_database("test_postgres"))
    else:
        copy_migrated_database(django_settings.DATABASES["default"]["TEST"]["NAME"])


@pytest.fixture(autouse=True)
def no_kept_connections():
    """A kept connection remembers discovery, and tests reuse both servers and cluster ids."""
    connection._connections.clear()


@pytest.fixture(autouse=True)
def steady_assessing(monkeypatch):
    """A page judges for only a second. Here each batch takes 1 ms, however slow the host is."""
    monkeypatch.setattr(assessing, "time", SimpleNamespace(monotonic=count(step=0.001).__next__))


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """Hold this process's API server, which starts when a test first needs it."""
    with closing(SharedKubernetes(partial(tmp_path_factory.mktemp, "kube"))) as shared:
        yield shared


@pytest.fixture(scope="module", autouse=True)
def no_idle_server(request):
    """The files with no slow test run last, and an idle server would take their processor time."""
    own = (item for item in request.session.items if item.path == request.path)
    if not any(item.get_closest_marker("slow") for item in own):
        request.getfixturevalue("shared_server").close()


@pytest.fixture(scope="module")
def shared_old_server(tmp_path_factory):
    """Few files need this one, and even an idle server takes processor time."""
    make_folder = partial(tmp_path_factory.mktemp, "kube")
    with closing(SharedKubernetes(make_folder, version=OLD, audited=True)) as shared:
        yield shared


@pytest.fixture
def kube(shared_server):
    """Lend a real API server that holds nothing from any other test."""
    with shared_server.borrowed() as server:
        yield server


@pytest.fixture
def old_kube(shared_old_server):
    """Lend a server of a release that still has many deprecated APIs. It logs every request."""
    with shared_old_server.borrowed() as server:
        yield server


@pytest.fixture
def own_kube(tmp_path_factory):
    """Start a server for this test alone, with any of the options of `Kubernetes`."""
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(
            Kubernetes(tmp_path_factory.mktemp("kube"), **options)
        )


@pytest.fixture
def database_url():
    """Return a `Product`'s DATABASE_URL, for an empty database of the kind under test."""
    if not (server := django_settings.LAB_POSTGRES):
        return ""
    load_migrated_database(server, url := server.create_database())
    return url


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
