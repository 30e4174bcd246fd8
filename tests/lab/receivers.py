"""A real HTTP server and a real SMTP server on loopback, which keep what they are sent."""

import json
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.lab.processes import free_port

SECRET = "s3cret-path"


class Webhook:
    """`answer` gets each payload and returns a status. It may wait for `released` to stall."""

    def __init__(self):
        self.port, self.attempts, self.taken = free_port(), [], []
        self.answer, self.released = lambda payload: 200, threading.Event()
        self.url = f"json://127.0.0.1:{self.port}/{SECRET}"
        self.start()

    def start(self):
        webhook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                webhook.attempts.append(payload)
                if (status := webhook.answer(payload)) == 200:
                    webhook.taken.append(payload)
                self.send_response(status)
                self.send_header("Location", "/sign-in")
                self.end_headers()

            def do_GET(self):
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.handle_error = lambda *_: None  # A sender that gave up has hung up.
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.released.set()
        self.server.shutdown()
        self.server.server_close()

    def stall(self, payload):
        self.released.wait()
        return 503

    @property
    def titles(self):
        return [payload["title"] for payload in self.taken]


class MailServer:
    def __init__(self):
        self.mails, self.recipients, self.answer = [], [], "250 OK"
        self.controller = Controller(self, "127.0.0.1", free_port(), server_hostname="localhost")
        self.controller.start()
        address = f"127.0.0.1:{self.controller.port}"
        self.url = f"mailto://{address}?from=watchkeeper@example.com&to=team@example.com"

    async def handle_DATA(self, server, session, envelope):
        if self.answer.startswith("250"):
            self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
            self.recipients += envelope.rcpt_tos
        return self.answer

    def close(self):
        self.controller.stop()
