"""Each kind of request has a pool of threads of its own, so that none can starve the others."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django import db
from waitress.task import ThreadedTaskDispatcher

from dashboard.errors import failures
from dashboard.server.refusals import Refusal
from dashboard.server.request_kinds import KINDS, STATIC, Kind, Request, kind_of

_SHUTDOWN_SECONDS = 2


class Pool:
    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        # A request has a place from its arrival to its end, and a turn while it is worked on.
        self.places = threading.Semaphore(kind.threads + kind.queued)
        self.turns = threading.Semaphore(kind.working or kind.threads)
        self.threads: Any = ThreadedTaskDispatcher()
        self.threads.set_thread_count(kind.threads)

    @contextmanager
    def turn_given_up(self) -> Iterator[None]:
        self.turns.release()
        try:
            yield
        finally:
            self.turns.acquire()


@dataclass
class _Task:
    """A pool's thread calls `service` to answer the connection's next request."""

    connection: Any
    pool: Pool
    has_place: bool

    def service(self) -> None:
        self.connection.pool = self.pool
        try:
            with self.pool.turns:
                self.connection.service()
        finally:
            if self.has_place:
                self.pool.places.release()
            if not self.pool.kind.keeps_database_connection:
                db.connection.close()

    def cancel(self) -> None:
        self.connection.cancel()


class Pools:
    """This takes the place of waitress's one pool, and has the two methods that waitress calls."""

    def __init__(self) -> None:
        self.pools = {kind: Pool(kind) for kind in KINDS}

    def add_task(self, connection: Any) -> None:
        request = connection.requests[0]
        if not request.error:
            size = request.body_bytes_received
            pool = self.pools[kind_of(Request(request.command, request.path, request.query, size))]
            if pool.places.acquire(blocking=False):
                pool.threads.add_task(_Task(connection, pool, has_place=True))
                return
            request.error = Refusal(failures.BUSY)
        pool = self.pools[STATIC]
        pool.threads.add_task(_Task(connection, pool, has_place=False))

    def shutdown(self) -> None:
        for pool in self.pools.values():
            pool.threads.shutdown(timeout=_SHUTDOWN_SECONDS)
