"""waitress, which puts a request's whole body on disk before Django can ask who sent it."""

from copy import copy
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.core.wsgi import get_wsgi_application
from django.db import Error, connection
from django.http import parse_cookie
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server

from collectors.files.limits import MAX_UPLOAD, MIB

MAX_ANONYMOUS_BODY = MIB


def listening_on(address: str) -> Any:
    sockets: dict[int, Any] = {}
    server = create_server(
        get_wsgi_application(),
        map=sockets,
        listen=address,
        threads=8,
        ident="watchkeeper",
        clear_untrusted_proxy_headers=not settings.SECURE_PROXY_SSL_HEADER,
        max_request_body_size=MAX_ANONYMOUS_BODY,
    )
    for each in sockets.values():
        if isinstance(each, BaseWSGIServer):
            each.channel_class = _Channel
    return server


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        may_be_large = self.chunked or self.content_length >= MAX_ANONYMOUS_BODY
        if may_be_large and _is_signed_in(self.headers.get("COOKIE", "")):
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = MAX_UPLOAD + MIB


class _Channel(HTTPChannel):
    parser_class = _Parser


def _is_signed_in(cookies: str) -> bool:
    try:
        return SESSION_KEY in SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    except (Error, ValueError):
        return False
    finally:
        connection.close()  # this is the thread that accepts connections
