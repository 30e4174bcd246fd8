"""This benchmark measures what an idle cluster costs, beside release acb5943 in the same run.

Each release runs `serve` twice, with and without clusters, and the difference is what they cost.
"""

import os
import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measure import report
from benchmarks.openshift import kubeconfig, openshift
from benchmarks.release import RELEASE, install_release
from benchmarks.usage import SqliteWrites, cpu_seconds
from tests.lab.migrated import FILE_NAME
from tests.lab.processes import wait_for
from tests.lab.product import Product

CLUSTERS = int(os.environ.get("CLUSTERS", "24"))
MINUTES = int(os.environ.get("MINUTES", "10"))
SETTLING_SECONDS = 130


class Use(NamedTuple):
    cpu: float
    commits: float
    bytes: float


class Serving:
    """This is one `serve` on SQLite, with a context for each of `config`'s clusters."""

    def __init__(self, exits: ExitStack, product: Product, config: Path | None) -> None:
        self.database = product.folder / "data" / FILE_NAME
        if config:
            product.run("connect", "--all", "--kubeconfig", config)
            if self.has_table("clusters_visit"):
                self.sql("UPDATE clusters_cluster SET pods = true")
        self.pid = exits.enter_context(product.serving()).child.pid
        # While this connection is open, SQLite keeps the log that the writes are counted in.
        exits.enter_context(closing(sqlite3.connect(self.database))).execute("PRAGMA user_version")

    def sql(self, statement: str) -> list[Any]:
        with closing(sqlite3.connect(self.database, timeout=60, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    def has_table(self, name: str) -> bool:
        return bool(self.sql(f"SELECT 1 FROM sqlite_master WHERE name = '{name}'"))

    def outcomes(self) -> set[str]:
        return {outcome for (outcome,) in self.sql("SELECT outcome FROM clusters_source")}

    def age(self) -> None:
        """Give the measured minutes their share of the hourly work, and skip the first ten."""
        chosen = f"cluster_id <= {round(CLUSTERS * MINUTES / 60)}"
        hourly = f"{chosen} AND due_at > datetime('now', '+45 minutes')"
        self.sql(
            f"UPDATE clusters_source SET due_at = datetime('now', '+90 seconds') WHERE {hourly}"
        )
        if self.has_table("clusters_visit"):
            self.sql("UPDATE clusters_source SET empty_since = datetime(empty_since, '-1 hour')")
            soon, in_an_hour = (int((time.time() + seconds) * 10**6) for seconds in (30, 3600))
            expiring = f"{chosen} AND valid_until < {in_an_hour}"
            self.sql(f"UPDATE findings_assessment SET valid_until = {soon} WHERE {expiring}")


def idle_cluster(folder: Path) -> None:
    programs = {"old": install_release(folder / "release"), "new": None}
    with openshift(folder / "idle") as kube, ExitStack() as exits:
        config = kubeconfig(folder / "idle.kubeconfig", {f"c{n}": kube for n in range(CLUSTERS)})
        servings = [
            Serving(exits, Product(folder / f"{name}-{bool(file)}", program, pristine=True), file)
            for name, program in programs.items()
            for file in (config, None)
        ]
        wait_for(lambda: all("pending" not in it.outcomes() for it in servings), 900)
        time.sleep(SETTLING_SECONDS)
        old, old_empty, new, new_empty = _measure(servings)
        assert all(it.outcomes() <= {"ok", "not_installed"} for it in servings)
    before, after = _for_each_cluster(old, old_empty), _for_each_cluster(new, new_empty)
    of_release = f"of {RELEASE}'s"
    cpu_target = f"a quarter {of_release} {1000 * before.cpu:.0f} ms"
    report("An idle cluster's CPU, each minute", after.cpu, before.cpu / 4, "s", cpu_target)
    target = f"a tenth {of_release} {before.commits:.1f}"
    report("Its transactions that write", after.commits, before.commits / 10, "", target)
    target = f"a tenth {of_release} {before.bytes / 1000:.0f} kB"
    report("Its bytes written", after.bytes / 1000, before.bytes / 10_000, "kB", target)
    for name, use in {"this release": new_empty, RELEASE: old_empty}.items():
        cost = f"{use.cpu:.2f} s, {use.commits:.0f} transactions, {use.bytes / 1000:.0f} kB"
        print(f"| `serve` with no cluster, each minute, {name} | {cost} | | |")


def _measure(servings: list[Serving]) -> list[Use]:
    """Return what each used in a minute."""
    for serving in servings:
        serving.age()
    cpu, writes = (
        [cpu_seconds(it.pid) for it in servings],
        [SqliteWrites(it.database) for it in servings],
    )
    end = time.monotonic() + 60 * MINUTES
    while time.monotonic() < end:
        time.sleep(0.25)
        for each in writes:
            each.read()
    return [
        Use(*(total / MINUTES for total in (cpu_seconds(it.pid) - start, its.commits, its.bytes)))
        for it, start, its in zip(servings, cpu, writes, strict=True)
    ]


def _for_each_cluster(use: Use, without_clusters: Use) -> Use:
    return Use(*((a - b) / CLUSTERS for a, b in zip(use, without_clusters, strict=True)))
