"""waitress puts a whole body on disk before Django sees it, so its size is limited here."""

from copy import copy

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error, connection
from django.http import parse_cookie
from waitress.parser import HTTPRequestParser

from collectors.files.limits import MAX_UPLOAD, MIB

MAX_ANONYMOUS_BODY = MIB


class BodyLimitingParser(HTTPRequestParser):
    """This raises the limit on a request's body if its sender is signed in."""

    may_upload = False

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        may_be_large = self.chunked or self.content_length >= MAX_ANONYMOUS_BODY
        if may_be_large and _is_signed_in(self.headers.get("COOKIE", "")):
            self.may_upload = True
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = MAX_UPLOAD + MIB


def _is_signed_in(cookies: str) -> bool:
    try:
        return SESSION_KEY in SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    except (Error, ValueError):
        return False
    finally:
        connection.close()  # this is the thread that accepts connections
