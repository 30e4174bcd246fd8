"""These benchmarks set today's code against the first release, which it may not trail by a tenth.

A shared host's speed drifts by more than that, so the two take turns on the same input.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from shutil import copytree
from statistics import median, quantiles

from benchmarks import files, pages, polling
from benchmarks.measure import RUNS, Cost, by_turns, report, seconds_by_turns
from benchmarks.small_fleet import small_fleet, waits_from_cold_start
from tests.lab.kubernetes import Kubernetes
from tests.lab.product import Product

RELEASE, ROOT = "acb5943", Path(__file__).parents[1]
_RELEASED_POLL_EVENTS = """
import time, django; django.setup()
import collectors.clusters.client
from collectors.clusters.models import Source
from collectors.clusters.polling import poll_now
source, start = Source.objects.get(name="events"), time.process_time()
assert poll_now(source).state == "ok"
print(time.process_time() - start)
"""
# The release assessed nothing after a poll.
_POLL_WITHOUT_ASSESSING = f"""
import django; django.setup()
from collectors.findings import receivers
receivers.assess_cluster = lambda cluster: None
{polling.POLL_EVENTS}
"""


def install_release(folder: Path) -> Path:
    """Install the release with the libraries that it locked, and return its program."""
    if not folder.exists():
        subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, folder], check=True)
        subprocess.run(["git", "checkout", "-q", RELEASE], cwd=folder, check=True)
        sync = [ROOT / ".tools/bin/uv", "sync", "-q", "--frozen", "--python", sys.executable]
        subprocess.run(sync, cwd=folder, check=True)
    return folder / ".venv/bin/watchkeeper"


def polls(kube: Kubernetes, folder: Path) -> None:
    released = Product(folder / "released-poll", install_release(folder / "release"), pristine=True)
    current = Product(folder / "current-poll")
    _compare_costs(
        "First poll", *(partial(polling.poll_afresh, kube, it) for it in (released, current))
    )
    scripts = {"without": _POLL_WITHOUT_ASSESSING, "with": polling.POLL_EVENTS}
    for word, script in scripts.items():
        before, now = [], []
        for _ in range(RUNS):
            polling.repeat_100_events(kube)
            before.append(polling.cpu_of_script(released, _RELEASED_POLL_EVENTS))
            now.append(polling.cpu_of_script(current, script))
        _compare(f"A later poll, CPU, {word} the assessment", median(before), median(now))


def reading_files(folder: Path) -> None:
    program = install_release(folder / "release")
    writers: dict[str, Callable[[Path], Path]] = {
        "A 2 GB audit log": files.write_audit_log,
        "150,000 policy status changes": files.write_policy_flood,
        "Ingest of 500,000 events": partial(files.write_events, number=500_000),
    }
    for work, write in writers.items():
        file = write(folder)
        _compare_costs(work, files.ingesting(file, program), files.ingesting(file))
        file.unlink()


def explorer(folder: Path) -> None:
    """The release stores a million events, and today's code opens a copy of its database."""
    program = install_release(folder / "release")
    released = pages.filled(folder / "1m-released", 1_000_000, program)
    if not (folder / "1m-upgraded").exists():
        copytree(released.folder, folder / "1m-upgraded")
    with (
        pages.browsing(released, "--no-worker") as old,
        pages.browsing(Product(folder / "1m-upgraded"), "--no-worker") as new,
    ):

        def times(path: str, runs: int = RUNS) -> list[float]:
            return seconds_by_turns(partial(old, path), partial(new, path), runs=runs)

        _compare("The default view", *times("/events/", runs=31))
        deep = (partial(get, pages.deep_page(get)) for get in (old, new))
        _compare("A deep page", *seconds_by_turns(*deep, runs=31))
        tables = zip(*(times(f"/events/?{it}") for it in pages.TABLES), strict=True)
        _compare("The tables' 95th percentile", *(quantiles(it, n=20)[-1] for it in tables))
        _compare("The unfiltered histogram", *times("/events/chart/", runs=31))
        for view, path in pages.COUNTING_VIEWS.items():
            each = zip(*(times(path + it) for it in pages.COUNTED), strict=True)
            _compare(f"{view}, the slowest", *map(max, each))


def fleet(folder: Path) -> None:
    programs = {"released-fleet": install_release(folder / "release"), "current-fleet": None}
    with small_fleet(folder / "small") as config:
        before, now = (
            waits_from_cold_start(Product(folder / name, program, pristine=True), config)
            for name, program in programs.items()
        )
    _compare("200 clusters, the longest wait for a healthy one's events", before.events, now.events)
    _compare("The fleet page meanwhile", before.page, now.page)


def _compare_costs(work: str, released: Callable[[], Cost], current: Callable[[], Cost]) -> None:
    before, now = by_turns(released, current)
    _compare(f"{work}, time", before.seconds, now.seconds)
    _compare(f"{work}, memory", before.megabytes, now.megabytes, "MB")


def _compare(work: str, before: float, now: float, unit: str = "s") -> None:
    report(f"{work} ({now / before - 1:+.0%})", now, 1.1 * before, unit, f"1.1 times {RELEASE}'s")
