"""This table sorts requests into kinds, and says how many threads each kind has."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

LARGE_BODY = 2**20


class Request(NamedTuple):
    """The parts of a request that decide its kind."""

    method: str
    path: str
    query: str
    body_size: int


@dataclass(frozen=True)
class Kind:
    name: str
    matches: Callable[[Request], bool]
    threads: int
    # This many of the threads may work at once. The others can only be waiting for their clients.
    working: int | None = None
    # This many requests may wait for a thread. Any more are refused.
    queued: int = 50
    keeps_database_connection: bool = False


def _is_download(request: Request) -> bool:
    return re.search(r"(^|&)format=[^&]", request.query) is not None


def _hashes_a_password(request: Request) -> bool:
    return request.method == "POST" and request.path.endswith(("/login/", "/password/"))


# These threads never wait for the database, so they send the refusals too.
STATIC = Kind("static", lambda it: it.path.startswith("/static/"), threads=1, queued=200)
# A request is of the first kind that matches. Python runs one thread at a time, so more threads
# would only make each request slower, and /healthz with them.
KINDS = [
    STATIC,
    Kind("health", lambda it: it.path == "/healthz", threads=1, keeps_database_connection=True),
    Kind("metrics", lambda it: it.path == "/metrics", threads=1, queued=10),
    Kind("sign-on", lambda it: it.path.startswith("/login/sso/"), threads=2, queued=20),
    Kind("passwords", _hashes_a_password, threads=1, queued=20),
    Kind("uploads", lambda it: it.body_size >= LARGE_BODY, threads=1, queued=20),
    Kind("api", lambda it: it.path.startswith("/api/"), threads=2, keeps_database_connection=True),
    Kind("forms", lambda it: it.method == "POST", threads=2, queued=20),
    Kind("downloads", _is_download, threads=12, working=2, queued=0),
    Kind("pages", lambda _: True, threads=4, queued=100, keeps_database_connection=True),
]


def kind_of(request: Request) -> Kind:
    return next(kind for kind in KINDS if kind.matches(request))
