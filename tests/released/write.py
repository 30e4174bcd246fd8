"""Writes the fixtures with a released program: `python -m tests.released.write PROGRAM`.

Each database holds a polled cluster with its credentials and cursors, two snapshots, of which one
was read in part, a waiver, a group, and an API token.
"""

import json
import lzma
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

import django

from tests.lab.kubernetes import Kubernetes
from tests.lab.postgres import Postgres
from tests.lab.product import Product
from tests.released.cluster import ENCRYPTION_KEY, FOLDER, ROUTES, furnish

NOW = datetime.now(UTC).replace(microsecond=0)

# The released program runs this, as a person would do the same in its pages.
REGISTER = """
import json, sys
from datetime import UTC, datetime
from django.contrib.auth.models import Group
from collectors.clusters import vault
from collectors.clusters.models import Cluster
from collectors.removals.models import Waiver
url, ca, token = json.load(sys.stdin)
hub = Cluster.objects.create(
    name="hub", url=url, ca_certificate=ca, sealed_secrets=vault.seal({"token": token}),
    labels={"env": "prod"}, retention_days=3650,
)
hub.groups.add(Group.objects.create(name="sre"))
Waiver.objects.create(
    cluster=Cluster.objects.get(name="dump"), user="system:serviceaccount:shop:old-job", api="",
    reason="It is retired before the upgrade.", author="admin",
    expires_at=datetime(2126, 1, 1, tzinfo=UTC),
)
"""


def polled_objects():
    from tests.events.fixtures import event
    from tests.kubelet.objects import config, node, pool
    from tests.policies.objects import BAD, GOOD, conflict, policy
    from tests.removals.made import FLOWS_3, cluster_version, request_count, slot

    times = [NOW - timedelta(minutes=10 - n) for n in range(10)]
    worker = pool()
    del worker["status"]["conditions"]
    return [
        event("web.1", "shop", times[0], times[9], count=12),
        event("web.2", "shop", times[3], type="Normal", reason="Pulled", message="Pulled web:2"),
        policy(list(zip(times, [GOOD, BAD, GOOD], strict=False)), "ops.settings"),
        policy([(time, conflict(n)) for n, time in enumerate(times)], "ops.ledger"),
        *(config("systemReserved: {memory: 1GB}"), worker, node()),
        cluster_version("4.21.3"),
        request_count(FLOWS_3, {0: slot({"system:serviceaccount:shop:scaler": 7})}, NOW),
    ]


def dump_files(folder):
    from tests.removals import made

    users = {made.APP: 30, "system:serviceaccount:shop:old-job": 4}
    counts = made.request_count(made.FLOWS, {1: made.slot(users)}, removed_in="1.26")
    items = [made.cluster_version("4.12.9"), counts, *polled_objects()[4:7]]
    (folder / "dump.json").write_bytes(made.lines(items))
    (folder / "audit.log").write_bytes(made.lines([made.audit_event()]))
    (folder / "cut.json").write_bytes(made.lines([made.cluster_version("4.9.5"), counts])[:-500])
    return ["--at", made.NOW.isoformat()]


def fill(product, kube):
    at = dump_files(product.folder)
    product.run("ingest", "--cluster", "dump", *at, "dump.json", "audit.log")
    product.run("ingest", "--cluster", "cut", *at, "cut.json")
    credentials = json.dumps([kube.url, kube.ca_file.read_text(), kube.reader_token])
    product.run("shell", "-c", REGISTER, input=credentials)
    product.run("poll")
    with product.serving("--no-worker"):
        items = {route: product.items(route) for route in ROUTES}
    return {
        "token": product.token,
        "cluster_token_digest": sha256(kube.reader_token.encode()).hexdigest(),
        "items": items,
    }


def main(program, folder):
    FOLDER.mkdir(exist_ok=True)
    objects, keys = polled_objects(), {"WATCHKEEPER_ENCRYPTION_KEYS": ENCRYPTION_KEY}
    (FOLDER / "objects.json").write_text(json.dumps(objects) + "\n")
    with Kubernetes(folder / "kube") as kube, closing(Postgres()) as postgres:
        furnish(kube, objects)
        answers = fill(Product(folder / "sqlite", program, pristine=True, **keys), kube)
        with closing(sqlite3.connect(folder / "sqlite/data/watchkeeper.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [str(folder / "copy")])
        (FOLDER / "sqlite.xz").write_bytes(lzma.compress((folder / "copy").read_bytes()))
        (FOLDER / "sqlite.json").write_text(json.dumps(answers, indent=1) + "\n")
        product = Product(folder / "postgresql", program, DATABASE_URL=postgres.url, **keys)
        answers = fill(product, kube)
        dump = subprocess.check_output([postgres.bin / "pg_dump", "--no-owner", postgres.url])
        (FOLDER / "postgresql.xz").write_bytes(lzma.compress(dump))
        (FOLDER / "postgresql.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    django.setup()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).absolute(), Path(scratch))
