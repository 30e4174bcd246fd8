"""These benchmarks time polls of 50,000 events, and kubectl's sort of the same events.

kubectl's time is the yardstick K, in which the targets of most benchmarks are stated.
"""

import socket
import socketserver
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from shutil import rmtree
from statistics import median

import msgspec

from benchmarks.events import events, namespaces
from benchmarks.measure import RUNS, Cost, by_turns, cost_of, report
from tests.lab.kubernetes import CURRENT, Kubernetes
from tests.lab.product import Product
from tests.lab.programs import program

EVENTS = 50_000

# This script times a poll as a worker would run it, with its modules and rules loaded already.
POLL_EVENTS = """
import time, django; django.setup()
import collectors.api.client
from collectors.clusters.models import Source
from collectors.api.visiting import poll_now
from collectors.findings.validity import current
current()
source, start = Source.objects.get(name="events"), time.process_time()
assert poll_now(source).state == "ok"
print(time.process_time() - start)
"""


@contextmanager
def full_server(folder: Path, count: int = EVENTS) -> Iterator[Kubernetes]:
    with Kubernetes(folder, flags=["--event-ttl=24h"]) as kube, ThreadPoolExecutor(8) as pool:
        for namespace in namespaces():
            kube.namespace(namespace)
        made = events(count, datetime.now(UTC), timedelta(hours=1))
        path = "/api/v1/namespaces/{namespace}/events".format_map
        for _ in pool.map(lambda it: kube.call("POST", path(it["metadata"]), it), made):
            pass
        yield kube


def kubectl_sorting(kube: Kubernetes) -> Cost:
    kubectl = program(f"kubernetes-client={CURRENT}", "kubectl")
    options = [f"--kubeconfig={kube.kubeconfig()}", f"--cache-dir={kube.folder}/cache"]
    return cost_of([kubectl, *options, "get", "events", "-A", "--sort-by=.lastTimestamp"])


def yardstick(kube: Kubernetes) -> float:
    [k] = by_turns(partial(kubectl_sorting, kube))
    _report_k(k)
    return k.seconds


def _report_k(k: Cost) -> None:
    print(f"| K | {k.seconds:.1f} s, {k.megabytes:,.0f} MB | | |", flush=True)


def first_poll(kube: Kubernetes, folder: Path) -> None:
    product = Product(folder / "first")
    k, cost = by_turns(partial(kubectl_sorting, kube), partial(poll_afresh, kube, product))
    with product.serving("--no-worker"):
        assert product.items("events", q="low on resource")
    _report_k(k)
    report("First poll, time", cost.seconds, 0.75 * k.seconds, "s", "0.75 K")
    report("First poll, memory", cost.megabytes, 0.3 * k.megabytes, "MB", "0.3 K")


def poll_afresh(kube: Kubernetes, product: Product) -> Cost:
    rmtree(product.folder / "data", ignore_errors=True)
    product.run("connect", "--kubeconfig", kube.kubeconfig())
    return cost_of([product.program, "poll"], product.environment)


def cpu_of_script(product: Product, script: str = POLL_EVENTS) -> float:
    """Run a script with the product's own Python, and return the CPU time that it prints."""
    settings = {"DJANGO_SETTINGS_MODULE": "dashboard.settings", "WATCHKEEPER_LOG_LEVEL": "ERROR"}
    command, environment = [product.program.with_name("python"), "-c", script], product.environment
    return float(subprocess.check_output(command, env=environment | settings, cwd=product.folder))


def repeat_100_events(kube: Kubernetes) -> None:
    for item in kube.call("GET", "/api/v1/events?limit=100&fieldSelector=reason=BackOff")["items"]:
        path = "/api/v1/namespaces/{namespace}/events/{name}".format_map(item["metadata"])
        now = f"{datetime.now(UTC):%FT%TZ}"
        kube.call("PATCH", path, {"count": item["count"] + 1, "lastTimestamp": now})


def later_poll(kube: Kubernetes, folder: Path) -> None:
    product = Product(folder / "later")
    with _Relay(kube.port) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        config = folder / "relayed.kubeconfig"
        ports = (f":{kube.port}", f":{relay.server_address[1]}")
        config.write_text(kube.kubeconfig().read_text().replace(*ports))
        product.run("connect", "--kubeconfig", config)

        def poll() -> tuple[float, float]:
            relay.received = 0
            cpu = cpu_of_script(product)
            return relay.received, cpu

        first, later = poll(), []
        for _ in range(RUNS):
            repeat_100_events(kube)
            later.append(poll())
        relay.shutdown()
    received, cpu = map(median, zip(*later, strict=True))
    listed = len(msgspec.json.encode(kube.call("GET", "/api/v1/events")))
    report("A later poll, bytes on the wire", received / 1000, first[0] / 50_000, "kB", "2%")
    report("The same, against the list before gzip", received / 1000, listed / 50_000, "kB", "2%")
    report("A later poll, CPU", cpu, first[1] / 20, "s", "5%")


class _Relay(socketserver.ThreadingTCPServer):
    """This relay counts the bytes that come from the API server."""

    daemon_threads = True
    received = 0

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port = port

    def finish_request(self, client: socket.socket, _: object) -> None:
        with socket.create_connection(("127.0.0.1", self.port)) as server, suppress(OSError):
            threading.Thread(target=_copy, args=[client, server], daemon=True).start()
            while data := server.recv(2**16):
                self.received += len(data)
                client.sendall(data)


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(2**16):
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)
