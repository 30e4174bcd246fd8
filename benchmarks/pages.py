"""These benchmarks time the event explorer over HTTP, with a long history stored."""

import re
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import urllib3

from benchmarks.measure import Yardstick, report, seconds_of
from tests.lab.postgres import Postgres
from tests.lab.product import Product

Getter = Callable[[str], str]
Timer = Callable[[str], float]

_DAY = datetime.now(UTC).date() - timedelta(days=14)
SORTS = [
    *("last_seen", "first_seen", "count", "cluster", "namespace", "type"),
    *("reason", "kind", "object", "source", "node", "message", "name"),
]
FILTERS = [
    *("cluster=cluster-3", "label=zone=a", "namespace=shop-prod", "type=Warning", "kind=Pod"),
    *("reason=Evicted", "reason=Pulled&reason=Pulling", "not_type=Normal", "source=kubelet"),
    *("object=api-web", "node=ip-10-0-1-7.ec2.internal", "namespace=no-such"),
    *("type=Warning&namespace=ads-data", "type=Normal&reason=BackOff"),
    *("range=7d", f"since={_DAY - timedelta(days=1)}&until={_DAY}&ongoing=1"),
]
SEARCHES = [
    "q=10.129.77.1",
    "q=x2x9",
    "q=connection+refused",
    "q=cache-sync",
    "q=no+such+text",
    "q=zq",
]
COUNTED = [
    *("", "type=Warning", "namespace=shop-prod", "kind=Pod", "source=kubelet"),
    *("not_node=ip-10-0-1-7.ec2.internal", "q=connection+refused", "q=container"),
]
COUNTING_VIEWS = {"Filtered histogram": "/events/chart/?", "Patterns": "/events/?view=patterns&"}
TABLES = [
    *(f"sort={sign}{sort}" for sort in SORTS for sign in ("", "-")),
    *FILTERS,
    *SEARCHES,
    *(f"{narrowed}&sort={SORTS[n % 12 + 1]}" for n, narrowed in enumerate(FILTERS + SEARCHES)),
]


def filled(folder: Path, events: int, program: Path | None = None, **environment: str) -> Product:
    """`program` is that of another checkout, which then fills the database with its own code."""
    product = Product(folder, program, pristine=bool(program), **environment)
    if not (folder / "filled").exists():
        product.run("token", "admin")
        command = [product.program.with_name("python"), "-m", "benchmarks.fill", str(events)]
        # Another checkout's program is in its `.venv/bin`, as `install_release` puts it there.
        checkout = program.parents[2] if program else Path(__file__).parents[1]
        start = partial(subprocess.Popen, env=product.environment, cwd=checkout)
        writers = [start([*command, share, "2"]) for share in "01"]
        assert [writer.wait() for writer in writers] == [0, 0]
        (folder / "filled").touch()
    return product


@contextmanager
def browsing(product: Product, *arguments: str) -> Iterator[Getter]:
    with product.serving(*arguments):
        yield getter(product)


def getter(product: Product) -> Getter:
    """Return a function that fetches pages from a running product, as a signed-in admin."""
    http, cookies = urllib3.PoolManager(retries=False, maxsize=11), product.sign_in()

    def get(path: str) -> str:
        response = http.request("GET", product.url + path, headers=cookies)
        assert response.status == 200, path
        return response.data.decode()

    return get


def on_sqlite(yardstick: Yardstick, folder: Path) -> None:
    short, long = filled(folder / "100k", 100_000), filled(folder / "1m", 1_000_000)
    k = yardstick()
    with browsing(short, "--no-worker") as get:
        small = _default_and_deep(get)
    with browsing(long, "--no-worker") as get:
        slowest = _default_and_deep(get)
        report("Default view or deep page, 1 million", slowest, k / 150, "s", "K/150")
        report("The same, against 100,000", slowest, 2 * small, "s", "twice")
        _tables(get, "1 million", k / 30, "K/30")
        whole = _timer(get)("/events/chart/")
        report("Unfiltered histogram", whole, k / 30, "s", "K/30")
        for title, path in COUNTING_VIEWS.items():
            times = {it: _timer(get)(path + it) for it in COUNTED}
            report(f"{title}, the slowest", max(times.values()), k / 5, "s", "K/5")
            each = ", ".join(f"`{it or 'none'}` {times[it]:.1f} s" for it in times)
            print(f"| Each filter | {each} | | |")
    size = (folder / "1m" / "data" / "watchkeeper.sqlite3").stat().st_size
    report("Storage for an event, with indexes", size / 1_000_000, 1200, "bytes")


def on_postgresql(yardstick: Yardstick, folder: Path) -> None:
    server = Postgres(folder / "5m" / "postgres", flags=["--shared-buffers=4GB", "--work-mem=32MB"])
    try:
        product = filled(folder / "5m", 5_000_000, DATABASE_URL=server.url)
        subprocess.run([server.bin / "psql", "-qc", "VACUUM ANALYZE", server.url], check=True)
        k = yardstick()
        with browsing(product, "--no-worker") as get:
            _tables(get, "5 million on PostgreSQL", k / 20, "K/20")
    finally:
        server.process.child.send_signal(signal.SIGINT)  # a clean stop keeps the statistics
        server.process.child.wait()


def _default_and_deep(get: Getter) -> float:
    """Time the first page and one near the far end, and return the longer time."""
    paths = "/events/", deep_page(get)
    return max(seconds_of(lambda path=path: get(path), runs=15) for path in paths)


def deep_page(get: Getter) -> str:
    near_end = re.search(
        r'(?s)id="event-(\d+)".*?<time datetime="([^"]+)', get("/events/?sort=last_seen")[-20_000:]
    )
    assert near_end
    link = re.search(
        r"cursor=([\w-]+)", get(f"/events/?until={near_end[2][:10]}T23:59:59Z&ongoing=0")
    )
    assert link
    return f"/events/?cursor={link[1]}"


def _tables(get: Getter, size: str, limit: float, target: str) -> None:
    times = {query: _timer(get)(f"/events/?{query}") for query in TABLES}
    worst = sorted(times, key=lambda query: -times[query])[:5]
    work = f"{len(times)} sorts, filters and searches, {size}, 95th percentile"
    report(work, quantiles(times.values(), n=20)[-1], limit, "s", target)
    slowest = ", ".join(f"`{query}` {times[query]:.2f} s" for query in worst)
    print(f"| Their median, and the slowest | {median(times.values()):.2f} s; {slowest} | | |")


def _timer(get: Getter) -> Timer:
    return lambda path: seconds_of(lambda: get(path))
