"""A proxy on loopback before a lab server, for the faults that a real one can't be made to show."""

import json
import re
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import urllib3

from tests.lab.processes import wait_for


@dataclass
class Rule:
    pattern: str
    fault: object
    times: float
    hits: int = 0
    over: threading.Event = field(default_factory=threading.Event)

    def wait_until_hit(self):
        wait_for(lambda: self.hits, what=f"a request for {self.pattern}")


class Proxy(ThreadingHTTPServer):
    """Stands in for `kube` wherever a server is registered.

    `seen` names each request by what it does and its path's last step: "get version", "head
    events" (a list of one), "list events", "continue events" or "watch events".
    """

    def __init__(self, kube, page_size=None):
        super().__init__(("127.0.0.1", 0), _Exchange)
        self.kube, self.page_size, self.rules, self.seen = kube, page_size, [], []
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.ca_file, self.reader_token = kube.ca_file, kube.reader_token
        self.lock = threading.Lock()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(kube.ca_file, kube.ca_file.with_suffix(".key"))
        self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextmanager
    def showing(self, fault, on="", times=float("inf")):
        """In this block, requests whose name matches `on` get the fault."""
        rule = Rule(on, fault, times)
        self.rules.append(rule)
        try:
            yield rule
        finally:
            self.rules.remove(rule)
            rule.over.set()

    def rule_for(self, name):
        with self.lock:
            self.seen.append(name)
            for rule in self.rules:
                if rule.hits < rule.times and re.search(rule.pattern, name):
                    rule.hits += 1
                    return rule
        return None


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # Like a load balancer, it hangs up when either side does.
        with suppress(OSError, urllib3.exceptions.HTTPError):
            super().handle()

    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        action = {None: "get", "1": "head"}.get(query.get("limit"), "list")
        action = next((word for word in ("watch", "continue") if word in query), action)
        if self.server.page_size and action in ("list", "continue"):
            self.path = re.sub(r"limit=\d+", f"limit={self.server.page_size}", self.path)
        if rule := self.server.rule_for(f"{action} {url.path.rpartition('/')[2]}"):
            self.over = rule.over
            rule.fault(self)
        else:
            self.reply(*self.upstream())

    def upstream(self):
        token = self.headers["Authorization"].removeprefix("Bearer ")
        response = self.server.kube.request("GET", self.path, token=token)
        return response.status, response.data

    def begin(self, status, headers=()):
        self.send_response(status)
        for header in {"Transfer-Encoding": "chunked", **dict(headers)}.items():
            self.send_header(*header)
        self.end_headers()

    def send(self, chunk):
        if chunk:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def end(self):
        self.wfile.write(b"0\r\n\r\n")

    def reply(self, status, body, headers=()):
        self.begin(status, headers)
        self.send(body)
        self.end()

    def log_message(self, *_):
        pass


def answer(status, body="", headers=()):
    return lambda exchange: exchange.reply(status, body.encode(), headers)


def refusal(status, message, headers=()):
    """As the API server words one."""
    return answer(status, json.dumps({"kind": "Status", "message": message}), headers)


def html_page(status):
    return answer(status, "<html><h1>Sign in to the gateway</h1></html>")


def rewritten(change):
    def fault(exchange):
        status, body = exchange.upstream()
        exchange.reply(status, change(body))

    return fault


def first_half(body):
    """It ends inside a line."""
    return body[: len(body) // 2 + 20].rstrip(b"}\n")


def cut_short(exchange):
    status, body = exchange.upstream()
    exchange.begin(status)
    exchange.send(first_half(body))
    exchange.close_connection = True


def stall(exchange):
    """Half of the reply, and the rest when the fault is over."""
    status, body = exchange.upstream()
    exchange.begin(status)
    exchange.send(half := first_half(body))
    exchange.over.wait()
    exchange.send(body[len(half) :])
    exchange.end()


def drip(exchange):
    exchange.begin(200)
    while not exchange.over.wait(0.1):
        exchange.send(b" ")
    exchange.close_connection = True


def drip_headers(exchange):
    exchange.wfile.write(b"HTTP/1.1 200 OK\r\nServer: ")
    while not exchange.over.wait(0.1):
        exchange.wfile.write(b".")
    exchange.close_connection = True


def hang(exchange):
    exchange.over.wait()
    exchange.close_connection = True
