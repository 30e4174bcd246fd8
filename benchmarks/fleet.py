"""This benchmark polls 1,000 clusters every 60 s, from their very first poll.

A twentieth of them accept a connection and hang. Another twentieth keep changing.
"""

import json
import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.measure import Yardstick, report, seconds_of
from benchmarks.openshift import hanging_server, kubeconfig, openshift
from benchmarks.pages import getter
from benchmarks.service import Service, service
from benchmarks.usage import cpu_seconds, peak_megabytes
from tests.lab.kubernetes import Kubernetes
from tests.lab.processes import Process
from tests.lab.writer import Writer

CLUSTERS = int(os.environ.get("CLUSTERS", "1000"))
WORKERS = int(os.environ.get("WORKERS", "1"))
# The steady state is watched for this long. It begins once every source has been read.
MINUTES = int(os.environ.get("MINUTES", "6"))
MOST_MINUTES_TO_START = int(os.environ.get("MOST_MINUTES_TO_START", "20"))


def many_clusters(yardstick: Yardstick, folder: Path) -> None:
    k = yardstick()
    with (
        hanging_server() as hanging,
        openshift(folder / "idle-one") as idle,
        openshift(folder / "busy-one") as busy,
    ):
        kinds: list[tuple[str, Kubernetes | str]] = [("hanging", hanging), ("busy", busy)]
        kinds += [("idle", idle)] * 18
        servers = {f"{kinds[n % 20][0]}-{n}": kinds[n % 20][1] for n in range(CLUSTERS)}
        config = kubeconfig(folder / "fleet.kubeconfig", servers)
        with (
            service(folder / "fleet", config, WORKERS, pods=True) as running,
            closing(_Watcher(running, [it for it in servers if "hanging" not in it])) as watcher,
            Writer(busy, "busy", pause=1),
        ):
            _observe(watcher, running, k)


def _observe(watcher: "_Watcher", running: Service, k: float) -> None:
    workers = [worker.child.pid for worker in running.workers]
    parts = {"the workers": workers, "PostgreSQL": [running.postgres.process.child.pid]}
    start = time.time()
    give_up = start + 60 * MOST_MINUTES_TO_START
    early_pages = watcher.watch_until(lambda: not watcher.unwell or time.time() > give_up)
    unread, steady = watcher.unwell, time.time()
    cpu = {name: sum(map(cpu_seconds, pids)) for name, pids in parts.items()}
    pages = watcher.watch_until(lambda: time.time() > steady + 60 * MINUTES)
    end, waits = time.time(), watcher.waits(start)

    longest = f"{CLUSTERS:,} clusters, the longest wait for a healthy one's events"
    report(longest, max(to - since for since, to in waits if to > steady), 90, "s")
    report("Their sources that are stale or unread at the end", watcher.unwell, 0, "")
    report("A worker's memory", max(map(peak_megabytes, workers)), 1000, "MB")
    report("The fleet page meanwhile", median(pages), k / 20, "s", "K/20")
    for name, pids in parts.items():
        cores = (sum(map(cpu_seconds, pids)) - cpu[name]) / (end - steady)
        print(f"| Cores in use by {name} | {cores:.2f} | | |")
    first = max(to - since for since, to in waits if since == start)
    later = max((to - since for since, to in waits if since > start and to <= steady), default=0)
    left = f", with {unread:,} still unread" if unread else ""
    minutes = (steady - start) / 60
    print(f"| From a cold start, until every source is read | {minutes:.1f} min{left} | | |")
    report("Meanwhile, the longest wait for the first events", first, 90, "s")
    report("Meanwhile, the longest wait for later events", later, 90, "s")
    report("Meanwhile, the fleet page", median(early_pages), k / 20, "s", "K/20")


class _Watcher:
    """This follows the output of `fleet_log`, which runs by itself so that no poll is missed."""

    def __init__(self, running: Service, healthy: list[str]) -> None:
        product, script = running.product, "from benchmarks.fleet_log import main; main()"
        command = [product.program, "shell", "-v0", "-c", script]
        self.log = Process(command, product.folder / "fleet.jsonl", env=product.environment)
        self.get, self.healthy, self.unwell = getter(product), healthy, len(healthy)
        # These are the seconds that each poll took, by cluster and by the time that it started.
        self.polls: dict[str, dict[float, float]] = defaultdict(dict)
        self.lines_read, self.logged_at = 0, time.time()

    def close(self) -> None:
        self.log.stop()

    def watch_until(self, is_over: Callable[[], bool]) -> list[float]:
        """Ask for the fleet page every ten seconds, and return how long it took each time."""
        page_times = []
        while not is_over():
            time.sleep(10)
            page_times.append(seconds_of(lambda: self.get("/"), runs=1))
            self._read_log()
        return page_times

    def waits(self, start: float) -> list[tuple[float, float]]:
        """Return the times from the start of each poll of events to the end of the next."""
        return [
            (before, after + self.polls[name].get(after, 0))
            for name in self.healthy
            for before, after in pairwise([start, *sorted(self.polls[name]), self.logged_at])
        ]

    def _read_log(self) -> None:
        lines = self.log.output.split("\n")[self.lines_read : -1]
        self.lines_read += len(lines)
        for line in map(json.loads, lines):
            self.unwell, self.logged_at = line["unwell"], line["time"]
            for name, (started, seconds) in line["events"].items():
                self.polls[name][started] = seconds
