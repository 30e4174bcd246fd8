"""waitress puts a whole body on disk before Django sees it, so its size is limited here."""

from collections.abc import Mapping
from copy import copy

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error, connection
from django.http import parse_cookie
from waitress.parser import HTTPRequestParser

from collectors.files.limits import MAX_UPLOAD, MIB
from dashboard.access.guards import token_in

MAX_ANONYMOUS_BODY = MIB


class BodyLimitingParser(HTTPRequestParser):
    """This raises the limit on a request's body if it has a session, or a token that writes."""

    may_upload = False

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        may_be_large = self.chunked or self.content_length >= MAX_ANONYMOUS_BODY
        if may_be_large and _may_upload(self.headers):
            self.may_upload = True
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = MAX_UPLOAD + MIB


def _may_upload(headers: Mapping[str, str]) -> bool:
    try:
        if token := token_in(headers.get("AUTHORIZATION", "")):
            return token.may_write
        cookies = parse_cookie(headers.get("COOKIE", ""))
        return SESSION_KEY in SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    except (Error, ValueError):
        return False
    finally:
        connection.close()  # this is the thread that accepts connections
