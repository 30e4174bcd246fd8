"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all of them."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import (
    checklist,
    commands,
    files,
    fleet,
    hub,
    idle,
    lint,
    lists,
    pages,
    polling,
    release,
    takeover,
    ticks,
    timeline,
)
from benchmarks.measure import Yardstick

AGAINST_K: dict[str, Callable[[Yardstick, Path], None]] = {
    "pages": pages.on_sqlite,
    "postgresql": pages.on_postgresql,
    "policies": files.policy_flood,
    "lists": lists.on_sqlite,
    "lists-postgresql": lists.on_postgresql,
    "fleet": fleet.many_clusters,
    "hub": hub.large_hub,
    "checklist": checklist.large_cluster,
    "timeline": timeline.million_changes,
    "pods": timeline.many_pods,
    "ticks": ticks.due_jobs,
    "lint": lint.repository,
}
BY_THEMSELVES = {
    "audit": files.audit_log,
    "commands": commands.short_commands,
    "ingest": files.many_events,
    "idle": idle.idle_cluster,
    "takeover": takeover.killed_worker,
    "release-files": release.reading_files,
    "release-pages": release.explorer,
    "release-fleet": release.fleet,
}
FILLED = ("pages", "postgresql", "lists", "lists-postgresql", "timeline", "release-pages")


def main() -> None:
    known = ["poll", "release-poll", *AGAINST_K, *BY_THEMSELVES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(known))
    parser.add_argument("--keep", type=Path, help="keep the filled databases here, to reuse")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no benchmark {unknown.pop()}")
    names = options.names or known
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        folder.chmod(0o711)  # PostgreSQL may run as another user
        print("| Work | Measured | Target | |\n|---|---|---|---|", flush=True)
        if set(names) - set(BY_THEMSELVES):
            _against_k(names, folder, options.keep)
        for name, benchmark in BY_THEMSELVES.items():
            if name in names:
                benchmark(options.keep if options.keep and name in FILLED else folder)


def _against_k(names: list[str], folder: Path, keep: Path | None) -> None:
    with polling.full_server(folder / "kube") as kube:
        if "poll" in names:
            polling.first_poll(kube, folder)
            polling.later_poll(kube, folder)
        if "release-poll" in names:
            release.polls(kube, folder)
        for name, benchmark in AGAINST_K.items():
            if name in names:
                place = keep if keep and name in FILLED else folder
                benchmark(partial(polling.yardstick, kube), place)


main()
