"""This times the first page of every list, with 3,500 clusters and 70,000 policy replicas."""

import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.measure import Yardstick, report, seconds_by_turns, seconds_of
from benchmarks.pages import Getter, getter
from tests.lab.postgres import Postgres
from tests.lab.product import Product

SMALL, LARGE, REQUESTS = 100, 3500, 9
PAGES = ["/", "/findings/", "/upgrades/", "/removals/", "/policies/", "/kubelet/"]
ROUTES = [f"/api/v1/{name}" for name in ("findings", "readiness", "policies", "kubelet")]
FIRST_PAGES = [
    *(*PAGES, "/api/v1/clusters", *ROUTES),
    *(f"{path}?cluster=cluster-35" for path in PAGES + ROUTES),
]


def on_sqlite(yardstick: Yardstick, folder: Path) -> None:
    _measure(yardstick, "SQLite", [_filled(folder / f"lists-{n}", n) for n in (SMALL, LARGE)])


def on_postgresql(yardstick: Yardstick, folder: Path) -> None:
    with ExitStack() as stack:
        products = [stack.enter_context(_on_postgresql(folder, n)) for n in (SMALL, LARGE)]
        _measure(yardstick, "PostgreSQL", products)


@contextmanager
def _on_postgresql(folder: Path, clusters: int) -> Iterator[Product]:
    folder /= f"lists-{clusters}-postgresql"
    server = Postgres(folder / "postgres")
    try:
        yield _filled(folder, clusters, DATABASE_URL=server.url)
    finally:
        server.process.child.send_signal(signal.SIGINT)  # A clean stop keeps the statistics.
        server.process.child.wait()


def _filled(folder: Path, clusters: int, **environment: str) -> Product:
    product = Product(folder, **environment)
    if not (folder / "filled").exists():
        product.run("token", "admin")
        command = [sys.executable, "-m", "benchmarks.fill_fleet", str(clusters)]
        subprocess.run(command, env=product.environment, check=True)
        (folder / "filled").touch()
    return product


def _measure(yardstick: Yardstick, database: str, products: list[Product]) -> None:
    with ExitStack() as stack:
        _, server = (stack.enter_context(it.serving("--no-worker")) for it in products)
        small, large = map(getter, products)
        for product, get in zip(products, (small, large), strict=True):
            assessing = seconds_of(lambda get=get: get("/api/v1/findings"), runs=1)
            if database == "PostgreSQL":
                product.run("shell", "-c", _VACUUM)
        print(f"| Assessing all {LARGE:,} clusters, on {database} | {assessing:.1f} s | | |")
        k = yardstick()
        times = {
            path: seconds_by_turns(partial(small, path), partial(large, path), runs=REQUESTS)
            for path in FIRST_PAGES
        }
        sizes = {path: len(large(path).encode()) / 1000 for path in FIRST_PAGES}
        for path, (few, many) in times.items():
            figures = f"{1000 * many:.0f} ms, {sizes[path]:.0f} kB; {1000 * few:.0f} ms at {SMALL}"
            print(f"| `{path}` | {figures} | | |")
        slowest = max(many for _, many in times.values())
        report(f"The slowest first page, on {database}", slowest, k / 40, "s", "K/40")
        report("The largest", max(sizes.values()), 200, "kB")
        growth = max(many / few for few, many in times.values())
        report(f"The most that one grows from {SMALL} clusters", growth, 2, "times")
        report("Ten at once: the slowest `/healthz`", _probed(large), k / 10, "s", "K/10")
        status = Path(f"/proc/{server.child.pid}/status").read_text()
        peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1000
        report("The web process's peak memory", peak, 300, "MB")


_VACUUM = "from django.db import connection; connection.cursor().execute('VACUUM ANALYZE')"


def _probed(get: Getter) -> float:
    """Keep ten first pages loading at once, and return the longest that a probe waited."""
    waits = []
    with ThreadPoolExecutor(10) as pool:
        loads = [pool.submit(get, path) for path in FIRST_PAGES[:10] * 5]
        while not all(load.done() for load in loads):
            waits.append(seconds_of(lambda: get("/healthz"), runs=1))
            time.sleep(0.1)
    for load in loads:
        load.result()
    return max(waits)
