"""A slow or silent client is kept from holding a thread or a connection that others need."""

import time
from typing import Any

from waitress.channel import HTTPChannel

from dashboard.server.body_limit import BodyLimitingParser
from dashboard.server.pools import Pool
from dashboard.server.refusals import RefusalTask

# This is more than the pools have places, so at the limit there is always an idle one to close.
MAX_CONNECTIONS = 600
STALLED_SECONDS = 300


class Connection(HTTPChannel):
    parser_class = BodyLimitingParser
    error_task_class = RefusalTask
    # This is the pool whose thread answers the current request.
    pool: Pool

    def __init__(self, server: Any, *args: Any, **kwargs: Any) -> None:
        """At the limit, waitress would accept nobody. Close the longest silent one instead."""
        if len(server.active_channels) >= MAX_CONNECTIONS:
            idle = [other for other in server.active_channels.values() if not other.requests]
            if idle:
                min(idle, key=lambda other: other.last_activity).handle_close()
        super().__init__(server, *args, **kwargs)

    def write_soon(self, data: bytes) -> int:
        """This blocks while the client is far behind, so another request may work meanwhile."""
        with self.pool.turn_given_up():
            return super().write_soon(data)

    def readable(self) -> bool:
        """waitress asks this every second. It would never drop a client that stops reading."""
        if self.total_outbufs_len and time.time() - self.last_activity > STALLED_SECONDS:
            self.handle_close()
        return super().readable()
