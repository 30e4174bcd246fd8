"""These pools keep sockets between visits, as a TLS handshake costs as much as six requests."""

import resource
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

import urllib3

from collectors.api import deadline

# This bounds the memory that idle sockets take.
MOST_KEPT = 10_000

_open: WeakSet[object] = WeakSet()
_this = threading.local()


@dataclass
class SocketUse:
    """This says which socket a request may take, and afterwards which it took."""

    needs_new: bool
    was_kept: bool = False


@contextmanager
def socket_use(*, needs_new: bool) -> Iterator[SocketUse]:
    _this.use = use = SocketUse(needs_new)
    try:
        yield use
    finally:
        _this.use = None


def are_too_many() -> bool:
    """Half of the process's limit on open files is left for everything else."""
    return len(_open) > min(MOST_KEPT, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2)


class _Connection(urllib3.connection.HTTPConnection):
    def _new_conn(self) -> socket.socket:
        """Hold the socket from the start, as a proxy answers CONNECT before any request."""
        opened = super()._new_conn()
        deadline.hold(opened)
        _open.add(self)
        return opened

    def getresponse(self) -> Any:
        deadline.hold(self.sock)
        return super().getresponse()

    def close(self) -> None:
        _open.discard(self)
        super().close()


class _TLSConnection(_Connection, urllib3.connection.HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection

    def _get_conn(self, timeout: float | None = None) -> Any:
        connection = super()._get_conn(timeout)
        if _this.use.needs_new:
            connection.close()
        _this.use.was_kept = not connection.is_closed
        return connection


class _TLSPool(_Pool, urllib3.HTTPSConnectionPool):
    ConnectionCls = _TLSConnection


POOLS = {"http": _Pool, "https": _TLSPool}
