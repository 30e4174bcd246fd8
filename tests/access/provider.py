"""oidc-provider-mock on loopback, behind a relay that can replace its answers."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import urllib3

from tests.lab import http
from tests.lab.processes import Process, free_port
from tests.lab.programs import installed

# This is the mock's last release for Python 3.11. It doesn't work with the Authlib that
# Watchkeeper needs, so it has a virtual environment of its own.
REQUIREMENTS = ["oidc-provider-mock==0.3.4", "authlib==1.6.*"]


def installed_mock():
    def install(folder):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *REQUIREMENTS], check=True)

    return installed(REQUIREMENTS[0].replace("==", "-"), install) / "bin/oidc-provider-mock"


class Provider:
    def __init__(self, folder):
        # `replaced` maps a path to the JSON, or the status, that an unusual provider would give.
        self.replaced, self.received = {}, {}
        port = free_port()
        command = [installed_mock(), "--host", "127.0.0.1", "--port", port]
        command += ["--require-registration", "true", "--require-nonce", "true"]
        self.process = Process(command, folder / "provider.log")
        self.process.wait_until(lambda: "running on" in self.process.output)
        self.mock = urllib3.HTTPConnectionPool("127.0.0.1", port, retries=False)
        self.relay = ThreadingHTTPServer(("127.0.0.1", 0), _Relay)
        self.relay.provider = self
        self.url = f"http://127.0.0.1:{self.relay.server_port}"
        threading.Thread(target=self.relay.serve_forever, args=[0.01], daemon=True).start()

    def register(self, site):
        """Return the id and the secret of a new client."""
        body = {"redirect_uris": [f"{site}/login/sso/callback/"]}
        client = http.request("POST", f"{self.url}/oauth2/clients", json=body).json()
        return client["client_id"], client["client_secret"]

    def set_claims(self, subject, claims):
        assert http.request("PUT", f"{self.url}/users/{subject}", json=claims).status == 204

    def close(self):
        self.relay.shutdown()
        self.relay.server_close()
        self.process.stop()


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        provider, (path, _, query) = self.server.provider, self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        provider.received[path] = dict(parse_qsl(query or body.decode()))
        match provider.replaced.get(path):
            case int(status):
                self.send_error(status)
            case dict(document):
                self.answer(200, {}, json.dumps(document).encode())
            case None:
                headers = {**self.headers, "Connection": "close"}
                real = provider.mock.urlopen(self.command, self.path, body, headers, redirect=False)
                self.answer(real.status, real.headers, real.data)

    do_GET = do_POST = do_PUT = relay

    def answer(self, status, headers, body):
        self.send_response(status)
        for name in ("Content-Type", "Location"):
            if name in headers:
                self.send_header(name, headers[name])
        self.end_headers()
        self.wfile.write(body)
