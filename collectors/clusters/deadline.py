"""A hard end to a request. Socket timeouts restart with each byte, so a drip outlasts them."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import urllib3

_request = threading.local()


@contextmanager
def cut_off_after(seconds: float) -> Iterator[None]:
    """Shut down the socket of the request made in this block, if the block lasts too long."""
    sockets: list[socket.socket] = []
    _request.sockets = sockets

    def cut() -> None:
        for each in sockets:
            # Through a duplicate, which works under any layers of TLS.
            with suppress(OSError), socket.socket(fileno=os.dup(each.fileno())) as raw:
                raw.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


class _Watched(urllib3.connection.HTTPConnection):
    def getresponse(self) -> Any:
        _request.sockets.append(self.sock)
        return super().getresponse()


class _WatchedTLS(_Watched, urllib3.connection.HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Watched


class _PoolTLS(urllib3.HTTPSConnectionPool):
    ConnectionCls = _WatchedTLS


POOLS = {"http": _Pool, "https": _PoolTLS}
