"""The real web server, around an application whose requests last until the test ends them."""

import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection, IncompleteRead
from itertools import repeat

import pytest

from dashboard.server import connections
from dashboard.server.listener import listening_on
from dashboard.server.request_kinds import KINDS, LARGE_BODY
from tests.lab.processes import wait_for

EXAMPLES = {
    "static": ("GET", "/static/app.css"),
    "health": ("GET", "/healthz"),
    "metrics": ("GET", "/metrics"),
    "sign-on": ("GET", "/login/sso/callback/"),
    "passwords": ("POST", "/login/"),
    "uploads": ("POST", "/upload/", bytes(LARGE_BODY)),
    "api": ("GET", "/api/v1/events"),
    "forms": ("POST", "/kubelet/check/"),
    "downloads": ("GET", "/events/?type=Warning&format=csv"),
    "pages": ("GET", "/events/?q=format=csv"),
}
KIND = {kind.name: kind for kind in KINDS}


class Server:
    def __init__(self, cleanup):
        self.cleanup, self.released, self.held, self.ended = cleanup, threading.Event(), [], []
        self.waitress = listening_on("127.0.0.1:0", self.application)
        self.waitress.adj.outbuf_high_watermark = 2**16
        self.address = "127.0.0.1", int(self.waitress.effective_port)
        self.loop = threading.Thread(target=self.waitress.run, daemon=True)
        self.loop.start()

    def application(self, request, start):
        start("200 OK", [])
        if "HTTP_ENDLESS" in request:
            try:
                yield from repeat(bytes(2**16))
            finally:
                self.ended.append(request)
        if "HTTP_HOLD" in request:
            self.held.append(request)
            self.released.wait()
        yield b"done"

    def send(self, method, path, body=None, **headers):
        client = self.cleanup.enter_context(closing(HTTPConnection(*self.address, timeout=60)))
        client.request(method, path, body, headers)
        return client

    def answer(self, *request, **headers):
        return self.cleanup.enter_context(self.send(*request, **headers).getresponse())

    def close(self):
        self.released.set()
        wait_for(lambda: not any(it.requests for it in [*self.waitress.active_channels.values()]))
        self.waitress.task_dispatcher.shutdown()
        self.waitress.trigger.pull_trigger(
            lambda: self.waitress.asyncore.close_all(self.waitress._map)
        )
        self.loop.join()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("dashboard.server.body_limit._may_upload", lambda headers: True)
    with ExitStack() as cleanup:
        server = Server(cleanup)
        yield server
    server.close()


@pytest.mark.parametrize("busy", KINDS, ids=lambda kind: kind.name)
def test_while_one_kind_takes_all_its_threads_every_other_kind_is_answered(server, busy):
    for _ in range(busy.threads):
        server.send(*EXAMPLES[busy.name], Hold="yes")
    wait_for(lambda: len(server.held) == (busy.working or busy.threads))
    for name in KIND.keys() - {busy.name}:
        assert server.answer(*EXAMPLES[name]).read() == b"done", name


def test_stalled_downloads_let_another_pass_until_there_are_too_many(server):
    for _ in range(KIND["downloads"].threads - 1):
        assert server.answer(*EXAMPLES["downloads"], Endless="yes").status == 200
    assert server.answer(*EXAMPLES["downloads"]).read() == b"done"
    wait_for(lambda: server.answer(*EXAMPLES["downloads"], Endless="yes").status == 200)
    refused = server.answer(*EXAMPLES["downloads"])
    assert (refused.status, refused.headers["Retry-After"]) == (503, "5")
    assert "Too busy" in refused.read().decode()


def test_a_client_that_stops_reading_is_dropped_and_can_tell(server, monkeypatch):
    monkeypatch.setattr(connections, "STALLED_SECONDS", 0.2)
    download = server.answer(*EXAMPLES["downloads"], Endless="yes")
    wait_for(lambda: server.ended)
    with pytest.raises(IncompleteRead):
        download.read()


def test_unfinished_requests_cannot_use_up_the_connections(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 110)
    working = server.send(*EXAMPLES["pages"], Hold="yes")
    wait_for(lambda: server.held)
    for _ in range(120):
        slow = server.cleanup.enter_context(socket.create_connection(server.address))
        slow.sendall(b"POST /upload/ HTTP/1.1\r\nContent-Length: 1000\r\n\r\nthe start")
    assert server.answer(*EXAMPLES["health"]).status == 200
    assert len(server.waitress.active_channels) <= 110
    server.released.set()
    assert working.getresponse().read() == b"done"


def test_the_pools_have_fewer_places_than_there_are_connections():
    assert sum(kind.threads + kind.queued for kind in KINDS) < connections.MAX_CONNECTIONS


@pytest.mark.parametrize(
    ("headers", "status", "advice"),
    [
        ({"Content-Length": str(2**40)}, 413, "up to 10 GiB"),
        ({"Content-Length": "many"}, 400, "Bad request"),
    ],
)
def test_a_request_that_never_reaches_django_gets_a_page_of_ours(server, headers, status, advice):
    refused = server.answer("POST", "/upload/", **headers)
    page = refused.read().decode()
    assert refused.status == status
    assert advice in page
    assert "app.css" in page
