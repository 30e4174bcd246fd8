"""A database that release acb5943 wrote opens whole, is assessed by itself, and polls on."""

import json
import lzma
import re
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from hashlib import sha256

import psycopg
import pytest
from cryptography.fernet import Fernet

from tests.lab import http
from tests.lab.postgres import Postgres
from tests.lab.product import Product
from tests.released.cluster import ENCRYPTION_KEY, FOLDER, ROUTES, furnish

pytestmark = pytest.mark.slow

# No migration may change these rows.
KEPT = {
    "cursors": "SELECT name, CAST(cursor AS text) FROM clusters_source WHERE id <= 14 ORDER BY id",
    "waivers": 'SELECT "user", api, reason, author, expires_at FROM removals_waiver',
    "groups": "SELECT cluster_id, group_id FROM clusters_cluster_groups",
    "events": "SELECT id, count, first_seen, last_seen FROM events_event ORDER BY id",
    "history": "SELECT id, time, cause FROM policies_complianceevent ORDER BY id",
    "traffic": 'SELECT id, api, "user", first, last, requests FROM removals_traffic ORDER BY id',
    "users": "SELECT username, password, is_superuser FROM dashboard_user",
    "credentials": "SELECT sealed_secrets FROM clusters_cluster WHERE name = 'hub'",
}
# Polling the same objects again may change none of these.
TOTALS = {
    "events": "SELECT count(*), sum(count) FROM events_event WHERE namespace = 'shop'",
    "rollup less events": "SELECT (SELECT sum(occurrences) FROM events_hourtotal)"
    " - (SELECT sum(count) FROM events_event)",
    "history": "SELECT count(*) FROM policies_complianceevent",
    "spans": "SELECT count(*) FROM policies_span",
    # An APIRequestCount has no dates, so a later day's poll rightly adds that day's hours.
    "traffic": "SELECT count(*), sum(requests) FROM removals_traffic WHERE source != 'metrics'"
    " AND first <= (SELECT max(first) FROM removals_traffic WHERE id <= 6)",
}
# These keys of an item don't depend on how long ago the hub was polled.
LASTING = {
    "clusters": "name kubernetes_version openshift_version labels snapshot captured_at",
    "events": "cluster namespace name type reason kind object message count first_seen last_seen",
    "policies": "cluster managed_cluster policy template events meanings causes",
    "kubelet": "cluster object field rule severity effect",
}


@pytest.fixture
def hub(kube):
    furnish(kube, json.loads((FOLDER / "objects.json").read_text()))
    return kube


@pytest.fixture(params=["sqlite", "postgresql"])
def released(request, tmp_path):
    """Yield the product on that database, a function that runs SQL, and the release's answers."""
    stored = lzma.decompress((FOLDER / f"{request.param}.xz").read_bytes())
    product = Product(tmp_path, WATCHKEEPER_ENCRYPTION_KEYS=ENCRYPTION_KEY)
    answers = json.loads((FOLDER / f"{request.param}.json").read_text())
    product.token = answers["token"]
    with ExitStack() as stack:
        if request.param == "sqlite":
            (tmp_path / "data").mkdir()
            (file := tmp_path / "data" / "watchkeeper.sqlite3").write_bytes(stored)
            database = sqlite3.connect(file, isolation_level=None)
        else:
            server = stack.enter_context(closing(Postgres()))
            restore = [server.bin / "psql", "-q", "-v", "ON_ERROR_STOP=1", server.url]
            subprocess.run(restore, input=stored, stdout=subprocess.DEVNULL, check=True)
            product.environment["DATABASE_URL"] = server.url
            database = psycopg.connect(server.url, autocommit=True)
        yield product, stack.enter_context(closing(database)).execute, answers


def lasting(items):
    return {
        route: sorted(str([item[key] for key in keys.split()]) for item in items[route])
        for route, keys in LASTING.items()
    }


def problems(product):
    items = product.items("findings")
    return {(it["cluster"], it["subject"], it["name"]): it["id"] for it in items}


def test_it_opens_whole_is_assessed_and_polls_on(hub, released):
    product, sql, answers = released

    def results(queries):
        return {name: sql(query).fetchall() for name, query in queries.items()}

    before, totals = results(KEPT), results(TOTALS)
    assert all(before.values())
    with product.serving("--no-worker"):
        assert results(KEPT) == before
        cipher = Fernet(ENCRYPTION_KEY)
        token = json.loads(cipher.decrypt(before["credentials"][0][0]))["token"]
        assert sha256(token.encode()).hexdigest() == answers["cluster_token_digest"]

        items = {route: product.items(route) for route in ROUTES}
        assert lasting(items) == lasting(answers["items"])
        admins_token = {"Authorization": f"Bearer {product.token}"}
        poll = http.request("POST", f"{product.url}/api/v1/clusters/hub/poll", headers=admins_token)
        assert (poll.status, "read-only" in poll.json()["detail"]) == (403, True)
        verdicts = {item["cluster"]: item for item in items["readiness"]}
        assert (verdicts["dump"]["verdict"], verdicts["cut"]["verdict"]) == ("blocked", "unknown")
        (api,) = verdicts["dump"]["findings"]
        assert api["requests"] == 35
        session = product.sign_in()
        fleet = http.request("GET", f"{product.url}/", headers=session).data.decode()
        assert "Read in part" in fleet
        for name, lane in [("hub", "Pools"), ("hub", "Policies"), ("dump", "Nodes")]:
            url = f"{product.url}/timeline/?cluster={name}&lane={lane.lower()}&range=all&format=md"
            unseen = http.request("GET", url, headers=session).data.decode()
            assert re.search(f"- {lane}, .* to .*: An earlier release", unseen)
        found = problems(product)
        by_the_date = "sources", "upgrades"
        assert {(cluster, it) for cluster, it, _ in found if it not in by_the_date} == {
            *(("dump", "removals"), ("dump", "kubelet")),
            *(("hub", "policies"), ("hub", "kubelet")),
        }

        # The hub has moved to a new server, which holds the same objects.
        sealed = cipher.encrypt(json.dumps({"token": hub.reader_token}).encode()).decode()
        sql(
            f"UPDATE clusters_cluster SET url = '{hub.url}', sealed_secrets = '{sealed}', "
            f"ca_certificate = '{hub.ca_file.read_text()}' WHERE name = 'hub'"
        )
        product.run("poll")
        polled = {route: product.items(route) for route in ROUTES}
        # The new server's own events are left out.
        polled["events"] = [it for it in polled["events"] if it["namespace"] == "shop"]
        items["events"] = [it for it in items["events"] if it["namespace"] == "shop"]
        assert lasting(polled) == lasting(items)
        assert results(TOTALS) == totals
        lasts = {key: id for key, id in found.items() if key[1] in ("policies", "kubelet")}
        assert lasts.items() <= problems(product).items()
        assert len(product.items("findings")) == len(problems(product))


def test_policies_outside_a_clusters_namespaces_are_no_longer_called_deleted(released):
    product, sql, _ = released
    sql("""UPDATE clusters_cluster SET namespaces = '["kept"]' WHERE name = 'hub'""")
    sql("UPDATE policies_template SET gone = true")
    templates = "policies_template JOIN policies_holder h ON holder_id = h.id"
    (inside,) = sql(f"SELECT min(h.id) FROM {templates} WHERE namespace != ''").fetchone()
    sql(f"UPDATE policies_holder SET namespace = 'kept' WHERE id = {inside}")
    product.run("migrate")
    marks = sql(f"SELECT DISTINCT namespace IN ('', 'kept'), is_unread FROM {templates}")
    assert set(marks.fetchall()) == {(True, False), (False, True)}
