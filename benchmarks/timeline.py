"""This times a timeline among a million changes, and weighs the first poll of 20,000 Pods."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import yaml

from benchmarks.measure import Yardstick, cost_of, report, seconds_of
from benchmarks.pages import getter
from collectors.formats.decoding import Object
from tests.lab.kubernetes import ROLE, Kubernetes
from tests.lab.product import Product

PODS, NAMESPACES, SECRET = 20_000, 100, "not-for-the-database"
RANGES = ["", "range=15m", "range=6h", "range=7d", "range=30d", "range=all", "range=30d&page=90"]
_WATCH_PODS = "from collectors.clusters.models import Cluster; Cluster.objects.update(pods=True)"


def million_changes(yardstick: Yardstick, folder: Path) -> None:
    product = Product(folder / "timeline", PYTHONPATH=str(Path(__file__).parents[1]))
    if not (filled := product.folder / "filled").exists():
        product.run("shell", "-c", "from benchmarks.fill_changes import fill; fill()")
        filled.touch()
    with product.serving("--no-worker"):
        get, k = getter(product), yardstick()
        paths = [f"/timeline/?cluster=cluster-35&{query}" for query in RANGES]
        assert "5,000 changes" in get(paths[-2])
        slowest = max(seconds_of(lambda path=path: get(path), runs=5) for path in paths)
        report("One cluster's timeline, in the slowest range", slowest, k / 20, "s", "K/20")
        report("The largest", max(len(get(it).encode()) for it in paths) / 1000, 300, "kB")
        for path in ("/timeline/?range=24h", "/timeline/?range=30d", "/clusters/cluster-35/"):
            print(f"| `{path}` | {seconds_of(lambda path=path: get(path)):.2f} s | | |")


def many_pods(yardstick: Yardstick, folder: Path) -> None:
    with Kubernetes(folder / "pods") as kube, ThreadPoolExecutor(8) as threads:
        kube.apply(*yaml.safe_load_all(ROLE.with_name("rbac-pods.yaml").read_text()))
        for number in range(NAMESPACES):
            kube.account_token(f"team-{number}", "default")
        list(threads.map(lambda number: _create(kube, number), range(PODS)))
        product = Product(folder / "pod-watcher")
        product.run("connect", "--kubeconfig", kube.kubeconfig())
        product.run("shell", "-c", _WATCH_PODS)
        cost = cost_of([product.program, "poll"], product.environment)
    with product.serving("--no-worker"):
        assert len(product.items("changes", lane="containers")) == PODS // 10
    stored = b"".join(file.read_bytes() for file in product.folder.glob("data/*.sqlite3*"))
    assert SECRET.encode() not in stored
    report(f"The first poll of {PODS:,} Pods, with no spec stored", cost.megabytes, 300, "MB")
    print(f"| Its time | {cost.seconds:.1f} s | | |")


def _create(kube: Kubernetes, number: int) -> None:
    """With its managed fields, such a Pod takes about 8 kB. One in ten has had a container fail."""
    env = [{"name": f"SETTING_{n}", "value": f"{SECRET}-{number}-{n}"} for n in range(20)]
    containers = [
        {"name": name, "image": "example.com/app", "env": env} for name in ("app", "mesh")
    ]
    path, name = f"/api/v1/namespaces/team-{number % NAMESPACES}/pods", f"app-{number}"
    kube.call("POST", path, {"metadata": {"name": name}, "spec": {"containers": containers}})
    if not number % 10:
        ending = {"exitCode": 1, "finishedAt": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        status: Object = {"name": "app", "image": "app", "imageID": "", "restartCount": 1}
        status |= {"ready": False, "lastState": {"terminated": ending}}
        kube.call("PATCH", f"{path}/{name}/status", {"status": {"containerStatuses": [status]}})
