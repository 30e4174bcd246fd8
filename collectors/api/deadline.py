"""A hard end to a request. Socket timeouts restart with each byte, so a drip outlasts them."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import urllib3

_request = threading.local()


class _Cutter:
    """Holds duplicates of a request's sockets, which stay usable under any layers of TLS."""

    def __init__(self) -> None:
        self.sockets: list[socket.socket] = []
        self.is_late = False
        self.lock = threading.Lock()

    def hold(self, original: Any) -> None:
        with self.lock:
            self.sockets.append(socket.socket(fileno=os.dup(original.fileno())))
        if self.is_late:  # looking up the host's name can take all of the time
            self.cut()

    def cut(self) -> None:
        with self.lock:
            self.is_late = True
            for each in self.sockets:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)

    def release(self) -> None:
        with self.lock:
            while self.sockets:
                self.sockets.pop().close()


@contextmanager
def cut_off_after(seconds: float) -> Iterator[None]:
    """Shut down the socket of the request made in this block, if the block lasts too long."""
    cutter = _request.cutter = _Cutter()
    timer = threading.Timer(seconds, cutter.cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        cutter.release()


class _Watched(urllib3.connection.HTTPConnection):
    def _new_conn(self) -> socket.socket:
        """A proxy's answer to CONNECT is read before there is any request."""
        opened = super()._new_conn()
        _request.cutter.hold(opened)
        return opened

    def getresponse(self) -> Any:
        _request.cutter.hold(self.sock)
        return super().getresponse()


class _WatchedTLS(_Watched, urllib3.connection.HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Watched


class _PoolTLS(urllib3.HTTPSConnectionPool):
    ConnectionCls = _WatchedTLS


POOLS = {"http": _Pool, "https": _PoolTLS}
