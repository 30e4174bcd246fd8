"""This benchmark polls 200 clusters every 60 s, while 20 of them accept a connection and hang."""

import socket
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import median

import yaml

from benchmarks.events import events, namespaces
from benchmarks.measure import Yardstick, report, seconds_of
from benchmarks.pages import browsing
from tests.lab.kubernetes import Kubernetes
from tests.lab.product import Product

CLUSTERS, HANGING, SECONDS = 200, 20, 270


def many_clusters(yardstick: Yardstick, folder: Path) -> None:
    silent = socket.create_server(("127.0.0.1", 0), backlog=4096)
    with silent, Kubernetes(folder / "small") as kube:
        for namespace in namespaces():
            kube.namespace(namespace)
        for item in events(200, datetime.now(UTC), timedelta(hours=1)):
            kube.call("POST", f"/api/v1/namespaces/{item['metadata']['namespace']}/events", item)
        product = Product(folder / "fleet")
        product.run("connect", "--all", "--kubeconfig", _kubeconfig(kube, silent.getsockname()[1]))
        polls: dict[str, set[float]] = defaultdict(set)
        page_times, k = [], yardstick()
        with browsing(product) as get:
            start = time.time()
            while (now := time.time()) < start + SECONDS:
                page_times.append(seconds_of(lambda: get("/"), runs=1))
                for cluster in product.items("clusters"):
                    source = next(it for it in cluster["sources"] if it["name"] == "events")
                    if source["last_success"]:
                        polls[cluster["name"]].add(
                            datetime.fromisoformat(source["last_success"]).timestamp()
                        )
                time.sleep(10)
    assert len(polls) == CLUSTERS - HANGING
    longest = max(
        b - a for times in polls.values() for a, b in pairwise([start, *sorted(times), now])
    )
    report("200 clusters, the longest wait for a healthy one's events", longest, 90, "s")
    report("The fleet page meanwhile", median(page_times), k / 50, "s", "K/50")


def _kubeconfig(kube: Kubernetes, silent_port: int) -> Path:
    document = yaml.safe_load(kube.kubeconfig().read_text())
    document["clusters"].append(
        {"name": "silent", "cluster": {"server": f"https://127.0.0.1:{silent_port}"}}
    )
    document["contexts"] = [
        {
            "name": f"c{n}",
            "context": {"cluster": "lab" if n % (CLUSTERS // HANGING) else "silent", "user": "lab"},
        }
        for n in range(CLUSTERS)
    ]
    file = kube.folder / "fleet.kubeconfig"
    file.write_text(yaml.safe_dump(document))
    return file
