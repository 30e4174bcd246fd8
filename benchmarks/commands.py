"""This benchmark times the short commands that hooks and pipelines run, from start to exit."""

from functools import partial
from pathlib import Path

from benchmarks.files import write_events
from benchmarks.lint import write_repository
from benchmarks.measure import RUNS, seconds_by_turns
from tests.lab.product import Product


def short_commands(folder: Path) -> None:
    product = Product(folder / "commands")
    [manifest, *_] = write_repository(product.folder, apps=1)
    events = write_events(product.folder, 100)
    product.run("ingest", "--cluster", "c", "--cluster-version", "1.25", events)
    commands = {
        "`lint` of one file": partial(product.run, "lint", "--release", "4.19", manifest),
        "`readiness` of one cluster": partial(product.run, "readiness", code=4),
    }
    times = seconds_by_turns(*commands.values(), runs=5 * RUNS)
    for name, seconds in zip(commands, times, strict=True):
        print(f"| {name} | {seconds:.2f} s | | |")
