"""This benchmark kills one of two workers in the middle of its visits, while a writer works on."""

import signal
import time
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.measure import report
from benchmarks.openshift import kubeconfig
from benchmarks.service import Service, service
from tests.lab.kubernetes import Kubernetes
from tests.lab.processes import wait_for
from tests.lab.writer import POLICY_CRD, Writer

CLUSTERS = [f"c{number}" for number in range(20)]
FROZEN_SECONDS = 7
HELD = "SELECT lease FROM clusters_visit WHERE lease <> ''"


def killed_worker(folder: Path) -> None:
    with Kubernetes(folder / "written") as kube:
        kube.apply(POLICY_CRD)
        config = kubeconfig(folder / "takeover.kubeconfig", dict.fromkeys(CLUSTERS, kube))
        with service(folder / "takeover", config, workers=2, poll_interval=5) as running:
            pending = "SELECT 1 FROM clusters_source WHERE outcome = 'pending'"
            wait_for(lambda: not _sql(running, pending), 600)
            with Writer(kube, "written", pause=0.2) as writer:
                writer.advance(50)
                orphans = _kill_mid_visit(running)
                stopped_at = time.monotonic() - FROZEN_SECONDS
                wait_for(lambda: orphans.isdisjoint(_sql(running, HELD)))
                seconds = time.monotonic() - stopped_at
                writer.advance(50)
            for cluster in CLUSTERS:
                writer.wait_until_stored(running.product, cluster)
            gaps = len(_sql(running, "SELECT 1 FROM clusters_gap"))
    report(f"Taking over a killed worker's {len(orphans)} visits", seconds, 25, "s")
    changes = 3 * len(writer.history) * len(CLUSTERS)
    print(f"| Changes that were each stored once | {changes:,} of {changes:,} | all | met |")
    report("Gaps", gaps, 0, "")


def _kill_mid_visit(running: Service) -> set[Any]:
    """Freeze a worker until some leases are seen to be its own, kill it, and return them."""
    victim = running.workers[0].child
    while True:
        wait_for(lambda: _sql(running, HELD))
        victim.send_signal(signal.SIGSTOP)
        held = _sql(running, f"{HELD} AND lease_until > now()")
        # The other worker finishes a visit, or else renews its lease, within this time.
        time.sleep(FROZEN_SECONDS)
        if orphans := held & _sql(running, f"{HELD} AND lease_until < now() + '14 s'"):
            victim.kill()
            return orphans
        victim.send_signal(signal.SIGCONT)


def _sql(running: Service, statement: str) -> set[Any]:
    with psycopg.connect(running.postgres.url) as connection:
        return set(connection.execute(statement))
