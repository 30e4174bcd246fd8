"""This benchmark times one tick of Celery beat over 3,500 clusters, on both databases.

A tick finds the jobs that are due and enqueues them. Only the sending to the broker is left out.
"""

import json
from contextlib import closing
from pathlib import Path

from benchmarks.measure import Yardstick, report
from tests.lab.postgres import Postgres
from tests.lab.product import Product
from tests.lab.redis import Redis

TIME_EACH_CASE = "from benchmarks.tick_cases import main; main()"


def due_jobs(yardstick: Yardstick, folder: Path) -> None:
    with closing(Postgres()) as postgres, closing(Redis(folder)) as redis:
        for database, url in {"SQLite": "", "PostgreSQL": postgres.url}.items():
            product = Product(folder / f"ticks-{database}", DATABASE_URL=url, REDIS_URL=redis.url)
            product.environment["PYTHONPATH"] = str(Path(__file__).parents[1])
            product.run("poll")  # This makes the tables.
            k = yardstick()
            done = product.run("shell", "-v0", "-c", TIME_EACH_CASE)
            for case, seconds in json.loads(done.stdout).items():
                report(f"A tick on {database}, {case}", seconds, k / 1000, "s", "K/1000")
