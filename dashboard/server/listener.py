"""This module builds the web server, which is waitress with our pools and connections."""

from typing import Any

from django.conf import settings
from waitress.server import BaseWSGIServer, create_server

from dashboard.server.body_limit import MAX_ANONYMOUS_BODY
from dashboard.server.connections import MAX_CONNECTIONS, Connection
from dashboard.server.pools import Pools


def listening_on(address: str, application: Any) -> Any:
    """Return a server that is bound to the address. It answers once `run` is called."""
    sockets: dict[int, Any] = {}
    pools: Any = Pools()
    server = create_server(
        application,
        map=sockets,
        _dispatcher=pools,
        listen=address,
        ident="watchkeeper",
        clear_untrusted_proxy_headers=not settings.SECURE_PROXY_SSL_HEADER,
        max_request_body_size=MAX_ANONYMOUS_BODY,
        # `Connection` applies the real limit.
        connection_limit=2 * MAX_CONNECTIONS,
        asyncore_use_poll=True,
        # With this, a queued request is dropped if its client has left.
        channel_request_lookahead=1,
        recv_bytes=2**16,
        # A body that is larger than this waits in a temporary file.
        inbuf_overflow=2**16,
        outbuf_overflow=2**18,
    )
    for each in sockets.values():
        if isinstance(each, BaseWSGIServer):
            each.channel_class = Connection
    return server
