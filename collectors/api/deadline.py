"""This module puts a hard time limit on a whole request, by shutting its socket down.

A socket's own timeout restarts with each byte, so a reply that drips would outlast it.
"""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

CHECK_EVERY_SECONDS = 0.25

_request = threading.local()


class _RequestSockets:
    """This holds duplicates of a request's sockets, which stay usable under any layers of TLS."""

    def __init__(self) -> None:
        self.duplicates: list[socket.socket] = []
        self.is_late = False
        self.lock = threading.Lock()

    def hold(self, original: Any) -> None:
        with self.lock:
            self.duplicates.append(socket.socket(fileno=os.dup(original.fileno())))
        if self.is_late:  # Looking up the host's name can take all of the time.
            self.shut_down()

    def shut_down(self) -> None:
        with self.lock:
            self.is_late = True
            for each in self.duplicates:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)

    def release(self) -> None:
        with self.lock:
            while self.duplicates:
                self.duplicates.pop().close()


_deadlines: dict[_RequestSockets, float] = {}


@contextmanager
def cut_off_after(seconds: float) -> Iterator[None]:
    """Shut down the socket of the request made in this block, if the block lasts too long."""
    sockets = _request.sockets = _RequestSockets()
    _deadlines[sockets] = time.monotonic() + seconds
    _start_watchdog()
    try:
        yield
    finally:
        del _deadlines[sockets]
        sockets.release()


@cache
def _start_watchdog() -> None:
    """One thread serves all requests. A timer for each would cost as much as a small request."""
    threading.Thread(target=_shut_down_late_requests, daemon=True).start()


def _shut_down_late_requests() -> None:
    while True:
        time.sleep(CHECK_EVERY_SECONDS)
        for sockets, deadline in _deadlines.copy().items():
            if deadline <= time.monotonic():
                sockets.shut_down()


def hold(original: Any) -> None:
    """Put a socket under the deadline of the request that this thread is making."""
    _request.sockets.hold(original)
