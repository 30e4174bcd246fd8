"""This runs one `serve` on SQLite with 200 clusters, of which 20 accept a connection and hang.

It uses only what the first release offered, so that either release can be measured.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.measure import seconds_of
from benchmarks.openshift import hanging_server, kubeconfig
from benchmarks.pages import browsing
from benchmarks.polling import full_server
from tests.lab.product import Product

CLUSTERS, HANGING, SECONDS = 200, 20, 270


class Waits(NamedTuple):
    """These are the longest wait for a healthy cluster's events, and the fleet page's median."""

    events: float
    page: float


@contextmanager
def small_fleet(folder: Path) -> Iterator[Path]:
    """Yield the fleet's kubeconfig. The healthy clusters are all one server with 200 events."""
    with hanging_server() as hanging, full_server(folder, 200) as kube:
        servers = {f"c{n}": kube if n % (CLUSTERS // HANGING) else hanging for n in range(CLUSTERS)}
        yield kubeconfig(folder / "fleet.kubeconfig", servers)


def waits_from_cold_start(product: Product, config: Path) -> Waits:
    product.run("connect", "--all", "--kubeconfig", config)
    polls: dict[str, set[float]] = defaultdict(set)
    page_times = []
    with browsing(product) as get:
        start = time.time()
        while (now := time.time()) < start + SECONDS:
            page_times.append(seconds_of(lambda: get("/"), runs=1))
            for name, polled_at in _latest_polls(product):
                polls[name].add(polled_at)
            time.sleep(10)
    assert len(polls) == CLUSTERS - HANGING
    waits = (b - a for times in polls.values() for a, b in pairwise([start, *sorted(times), now]))
    return Waits(max(waits), median(page_times))


def _latest_polls(product: Product) -> Iterator[tuple[str, float]]:
    for cluster in product.items("clusters"):
        for source in cluster["sources"]:
            if source["name"] == "events" and source["last_success"]:
                yield cluster["name"], datetime.fromisoformat(source["last_success"]).timestamp()
