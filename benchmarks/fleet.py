"""This benchmark polls 1,000 clusters every 60 s with one worker, from their very first poll.

A twentieth of them accept a connection and hang. Another twentieth keep changing.
"""

import json
import os
import socket
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.measure import Yardstick, report, seconds_of
from benchmarks.openshift import kubeconfig, openshift
from benchmarks.pages import getter
from benchmarks.service import Service, service
from benchmarks.usage import cpu_seconds, peak_megabytes
from tests.lab.kubernetes import Kubernetes
from tests.lab.writer import Writer

CLUSTERS = int(os.environ.get("CLUSTERS", "1000"))
# The steady state is watched for this long. It begins once every source has been read.
MINUTES = int(os.environ.get("MINUTES", "6"))
MOST_MINUTES_TO_START = int(os.environ.get("MOST_MINUTES_TO_START", "30"))


def many_clusters(yardstick: Yardstick, folder: Path) -> None:
    k, silent = yardstick(), socket.create_server(("127.0.0.1", 0), backlog=4096)
    with silent, openshift(folder / "idle-one") as idle, openshift(folder / "busy-one") as busy:
        hanging = f"https://127.0.0.1:{silent.getsockname()[1]}"
        kinds: list[tuple[str, Kubernetes | str]] = [("hanging", hanging), ("busy", busy)]
        kinds += [("idle", idle)] * 18
        servers = {f"{kinds[n % 20][0]}-{n}": kinds[n % 20][1] for n in range(CLUSTERS)}
        config = kubeconfig(folder / "fleet.kubeconfig", servers)
        with service(folder / "fleet", config, workers=1, pods=True) as running:
            watcher = _Watcher(running, [name for name in servers if "hanging" not in name])
            with watcher.log, Writer(busy, "busy", pause=1):
                _observe(watcher, running, k)


def _observe(watcher: "_Watcher", running: Service, k: float) -> None:
    worker, postgres = running.workers[0].child.pid, running.postgres.process.child.pid
    start = time.time()
    watcher.watch_until(
        lambda: not watcher.unread or time.time() > start + 60 * MOST_MINUTES_TO_START
    )
    unread, steady = watcher.unread, time.time()
    cpu = {"worker": (worker, cpu_seconds(worker)), "PostgreSQL": (postgres, cpu_seconds(postgres))}
    watcher.watch_until(lambda: time.time() > steady + 60 * MINUTES)
    end = time.time()
    waits = watcher.waits(start, end)
    longest = f"{CLUSTERS:,} clusters, the longest wait for a healthy one's events"
    report(longest, max(to - since for since, to in waits if to > steady), 90, "s")
    starting = (to - since for since, to in waits if since > start and to <= steady)
    report(
        "The same, while the other sources get their first poll", max(starting, default=0), 90, "s"
    )
    first = (to - since for since, to in waits if since == start)
    report("The wait for the very first poll of events", max(first), 90, "s")
    left = f", with {unread:,} still unread" if unread else ""
    print(f"| Until every source has been read | {(steady - start) / 60:.1f} min{left} | | |")
    report("The worker's memory", peak_megabytes(worker), 1000, "MB")
    report("The fleet page meanwhile", median(watcher.page_times), k / 20, "s", "K/20")
    for name, (pid, before) in cpu.items():
        print(f"| Cores in use, {name} | {(cpu_seconds(pid) - before) / (end - steady):.2f} | | |")


class _Watcher:
    """Every ten seconds, this times the fleet page and notes the polls of events."""

    def __init__(self, running: Service, healthy: list[str]) -> None:
        product, script = running.product, "from benchmarks.fleet_log import main; main()"
        self.log = subprocess.Popen(
            [product.program, "shell", "-v0", "-c", script],
            env=product.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.get, self.healthy, self.unread = getter(product), healthy, len(healthy)
        self.page_times: list[float] = []
        # These are the seconds that each poll took, by cluster and by the time that it started.
        self.polls: dict[str, dict[float, float]] = defaultdict(dict)

    def watch_until(self, is_over: Callable[[], bool]) -> None:
        assert self.log.stdin
        assert self.log.stdout
        while not is_over():
            time.sleep(10)
            self.page_times.append(seconds_of(lambda: self.get("/"), runs=1))
            self.log.stdin.write(b"\n")
            self.log.stdin.flush()
            line = json.loads(self.log.stdout.readline())
            self.unread = line["unread"]
            for name, (started, seconds) in line["events"].items():
                self.polls[name][started] = seconds

    def waits(self, start: float, end: float) -> list[tuple[float, float]]:
        """Return the times from the start of each poll of events to the end of the next."""
        return [
            (before, after + self.polls[name].get(after, 0))
            for name in self.healthy
            for before, after in pairwise([start, *sorted(self.polls[name]), end])
        ]
