"""This runs Watchkeeper as a team does: web, beat and workers, on PostgreSQL and Redis."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.lab.postgres import Postgres
from tests.lab.processes import Process
from tests.lab.product import Product
from tests.lab.redis import Redis


class Service(NamedTuple):
    product: Product
    workers: list[Process]
    postgres: Postgres


@contextmanager
def service(folder: Path, kubeconfig: Path, workers: int, **fields: object) -> Iterator[Service]:
    """Every context is registered, and given these fields, before a worker starts."""
    folder.mkdir()
    with closing(Postgres()) as postgres, closing(Redis(folder)) as redis, ExitStack() as exits:
        urls = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        product = Product(folder, PYTHONPATH=str(Path(__file__).parents[1]), **urls)
        product.run("connect", "--all", "--kubeconfig", kubeconfig)
        product.run("shell", "-v0", "-c", f"Cluster.objects.update(**{fields!r})")
        exits.enter_context(product.serving("--no-worker"))
        processes = []
        for number, role in enumerate(["beat", *["worker"] * workers]):
            command = [product.program.with_name("celery"), "-A", "collectors", role]
            log = folder / f"{role}-{number}.log"
            processes.append(Process(command, log, env=product.environment, cwd=folder))
            exits.callback(processes[-1].stop)
        yield Service(product, processes[1:], postgres)
