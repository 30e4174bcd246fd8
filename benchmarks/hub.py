"""This benchmark discovers and assesses a hub's 3,500 clusters, which have 20 policies each."""

import json
import os
import random
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from benchmarks.measure import RUNS, Yardstick, cost_of, report, seconds_of
from benchmarks.pages import browsing
from tests.hubs.objects import managed_cluster
from tests.lab.kubernetes import Kubernetes
from tests.lab.processes import wait_for
from tests.lab.product import Product
from tests.lab.programs import sample
from tests.policies.objects import BAD, FIXED, GOOD, GROUP, policy, stamp

CLUSTERS = int(os.environ.get("CLUSTERS", "3500"))
POLICIES = 20
SHARE_NOT_COMPLIANT = 0.05
ADD_ONS = (
    *("application-manager", "cert-policy-controller", "cluster-proxy", "config-policy-controller"),
    *("governance-policy-framework", "managed-serviceaccount", "search-collector", "work-manager"),
)

# This script times a poll as a worker would run it, with its modules loaded already.
_POLL = """
import io, time, django; django.setup()
import collectors.api.client
from django.core.management import load_command_class
from dashboard.management.base import prepare
prepare()
command, start = load_command_class("dashboard", "poll"), time.process_time()
command.stdout = io.StringIO()
command.handle(cluster=None)
print(time.process_time() - start)
"""


def large_hub(yardstick: Yardstick, folder: Path) -> None:
    with full_hub(folder / "hub") as kube:
        product, k = discovering(kube, folder / "discovery"), yardstick()
        first = cost_of([product.program, "poll"], product.environment)
        script = [sys.executable, "-c", _POLL]
        idle = median(
            float(subprocess.check_output(script, env=product.environment)) for _ in range(RUNS)
        )
        with browsing(product, "--no-worker") as get:
            assert len(product.items("clusters", hub="hub")) == CLUSTERS
            assert "to be assessed" not in get("/?doubt=policies")
            pages = [seconds_of(lambda: get(url)) for url in ("/", "/?group=region")]  # noqa: B023
    size = f"{CLUSTERS:,} ManagedClusters and {CLUSTERS * POLICIES:,} replicas"
    report(f"A hub's {size}, listed and assessed", first.seconds, 15 * k, "s", "15 K")
    report("Its CPU", first.cpu, 15 * k, "s", "15 K")
    report("Its memory", first.megabytes, 500, "MB")
    report("A later idle poll, CPU", idle, first.cpu / 50, "s", "2%")
    report("Its fleet page, or that grouped by a label", max(pages), k / 20, "s", "K/20")


def discovering(kube: Kubernetes, folder: Path) -> Product:
    """One poll is given the time to read everything, where a worker would take several."""
    product = Product(
        folder,
        DJANGO_SETTINGS_MODULE="dashboard.settings",
        WATCHKEEPER_LOG_LEVEL="ERROR",
        WATCHKEEPER_POLL_SECONDS="3600",
    )
    entry = {"name": "hub", "kubeconfig": str(kube.kubeconfig()), "discover": {}}
    (folder / "fleet.yaml").write_text(yaml.safe_dump({"clusters": [entry]}))
    product.run("apply", "fleet.yaml")
    return product


@contextmanager
def full_hub(folder: Path) -> Iterator[Kubernetes]:
    """The objects are written straight to etcd, as the API server would take half an hour."""
    chance, now = random.Random(1), datetime.now(UTC)
    with Kubernetes(folder) as kube:
        for number in range(CLUSTERS):
            cluster = _managed_cluster(f"site-{number:04}", chance)
            policies = _policies(cluster["metadata"]["name"], now, chance)
            stored = [("managedclusters", cluster), *(("policies", it) for it in policies)]
            kube.store.put(_entry(plural, item, now) for plural, item in stored)
        for name in "managedclusters", "policies":
            kube.apply(*filter(None, yaml.safe_load_all(sample(f"crds/{name}.yaml").read_text())))
        # The server refuses this until it has filled its cache, which a real hub did long ago.
        cached = f"/apis/{GROUP}/v1/namespaces/none/policies?resourceVersion=0"
        wait_for(lambda: kube.request("GET", cached).status == 200, seconds=900)
        yield kube


def _managed_cluster(name: str, chance: random.Random) -> dict[str, Any]:
    version, cluster_id = f"4.{chance.randint(16, 20)}.{chance.randint(0, 9)}", str(uuid.uuid4())
    labels = {
        **{"name": name, "vendor": "OpenShift", "cloud": "BareMetal", "clusterID": cluster_id},
        **{"env": chance.choice(["prod", "stage"]), "region": f"region-{chance.randrange(12)}"},
        **{f"feature.open-cluster-management.io/addon-{it}": "available" for it in ADD_ONS},
    }
    claims = {"id.openshift.io": cluster_id, "id.k8s.io": cluster_id}
    available = "Unknown" if chance.random() < 0.01 else "True"
    item = managed_cluster(name, available, version, claims=claims)
    item["metadata"]["labels"] = {**labels, "openshiftVersion": version}
    item["status"]["version"]["kubernetes"] = f"v1.{int(version.split('.')[1]) + 13}.5"
    return item


def _policies(cluster: str, now: datetime, chance: random.Random) -> Iterator[dict[str, Any]]:
    for number in range(POLICIES):
        last = BAD if chance.random() < SHARE_NOT_COMPLIANT else GOOD
        texts = [*[GOOD] * 4, BAD, FIXED, *[GOOD] * 3, last]
        times = sorted(now - timedelta(hours=30) * chance.random() for _ in texts)
        yield policy(zip(times, texts, strict=True), name=f"fleet.policy-{number:02}", on=cluster)


def _entry(plural: str, item: dict[str, Any], now: datetime) -> tuple[str, str]:
    metadata, group = item["metadata"], item["apiVersion"].partition("/")[0]
    metadata |= {"uid": str(uuid.uuid4()), "creationTimestamp": stamp(now - timedelta(days=30))}
    steps = "registry", group, plural, metadata.get("namespace"), metadata["name"]
    return "/" + "/".join(filter(None, steps)), json.dumps(item)
