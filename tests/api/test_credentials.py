"""Each kind of credential, against a real API server."""

import base64
import json
import select
import socket
import sys
import tempfile
import threading
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric.ec import ECDSA
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    load_pem_private_key,
)
from django.utils import timezone

from collectors.api import credentials
from collectors.clusters import vault
from collectors.clusters.models import Cluster
from collectors.clusters.registration import register_context
from tests.lab.kubernetes import CERTIFICATE, KEY
from tests.lab.processes import wait_for

pytestmark = pytest.mark.django_db


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def kubeconfig_with(kube, user):
    document = yaml.safe_load(kube.kubeconfig().read_text())
    document["users"][0]["user"] = user
    authority = {"certificate-authority-data": encoded(kube.ca_file.read_text())}
    document["clusters"][0]["cluster"] = {"server": kube.url, **authority}
    return yaml.safe_dump(document)


def with_plugin(kube, folder, script):
    (folder / "plugin").write_text(f"#!{sys.executable}\n{script}")
    (folder / "plugin").chmod(0o700)
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin"}
    (folder / "config").write_text(kubeconfig_with(kube, {"exec": plugin}))
    return register_context(str(folder / "config"), "")[0]


def test_a_pasted_client_certificate_works_and_leaves_no_key_on_disk(
    kube, poll, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    user = {"client-certificate-data": encoded(CERTIFICATE), "client-key-data": encoded(KEY)}
    secrets = vault.seal({"kubeconfig": kubeconfig_with(kube, user)})
    cluster = Cluster.objects.create(name="lab", access="pasted", sealed_secrets=secrets)
    assert poll(cluster, "events").state == "ok"
    assert not list(tmp_path.iterdir())


def test_the_pods_own_service_account(kube, poll, tmp_path, settings, monkeypatch):
    cluster = Cluster.objects.create(name="here", access="in_cluster")
    settings.SERVICE_ACCOUNT_DIR = tmp_path
    assert "isn't running in a pod" in poll(cluster, "events").error
    (tmp_path / "token").write_text(f"{kube.reader_token}\n")
    (tmp_path / "ca.crt").write_text(kube.ca_file.read_text())
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(kube.port))
    assert poll(cluster, "events").state == "ok"


@pytest.mark.parametrize("kind", ["token", "certificate"])
def test_an_exec_plugin_is_run_once_for_many_polls(kube, poll, tmp_path, kind):
    status = {"clientCertificateData": CERTIFICATE, "clientKeyData": KEY}
    answer = json.dumps({"status": {"token": kube.reader_token} if kind == "token" else status})
    cluster = with_plugin(
        kube, tmp_path, f"open(__file__ + '.runs', 'a').write('x'); print({answer!r})"
    )
    assert [poll(cluster, name).state for name in ("version", "events")] == ["ok", "ok"]
    assert (tmp_path / "plugin.runs").read_text() == "x"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("raise SystemExit('s3cr3t')", "failed with exit code 1"),
        ("print('s3cr3t')", "other than JSON"),
        ("import time; time.sleep(600)", "gave no answer"),
    ],
)
def test_a_failing_plugin_is_reported_without_its_output(
    kube, poll, tmp_path, monkeypatch, caplog, script, expected
):
    if "sleep" in script:
        monkeypatch.setattr(credentials, "PLUGIN_SECONDS", 1)
    source = poll(with_plugin(kube, tmp_path, script), "events")
    assert (source.state, expected in source.error) == ("unauthorized", True)
    assert "s3cr3t" not in source.error + caplog.text


def token_that_expires(kube, seconds):
    """Sign the reader's token again. The server allows a minute past the time in it."""

    def unpadded(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    header, claims, _ = kube.reader_token.split(".")
    claims, now = json.loads(base64.urlsafe_b64decode(claims + "==")), int(time.time())
    claims |= {"iat": now - 600, "nbf": now - 600, "exp": now - 60 + seconds}
    signed = f"{header}.{unpadded(json.dumps(claims).encode())}"
    key = load_pem_private_key((kube.folder / "accounts.key").read_bytes(), None)
    numbers = decode_dss_signature(key.sign(signed.encode(), ECDSA(SHA256())))
    return f"{signed}.{unpadded(b''.join(number.to_bytes(32) for number in numbers))}"


def plugin_that_prints(kube, folder, *statuses):
    """Register a cluster whose plugin prints the next of these at each run, and then the last."""
    script = f"""
import json
with open(__file__ + ".runs", "a") as runs:
    print(json.dumps({{"status": {statuses!r}[min(runs.tell(), {len(statuses) - 1})]}}))
    runs.write("x")
"""
    return with_plugin(kube, folder, script), lambda: len((folder / "plugin.runs").read_text())


def test_a_plugins_token_that_expires_unannounced_fails_no_poll(kube, poll, tmp_path):
    def is_accepted():
        return kube.request("GET", "/version", token=token).status == 200

    token = token_that_expires(kube, seconds=5)
    assert is_accepted()
    cluster, runs = plugin_that_prints(
        kube, tmp_path, {"token": token}, {"token": kube.reader_token}
    )
    assert poll(cluster, "version").state == "ok"
    wait_for(lambda: not is_accepted(), what="the token to expire")
    assert [poll(cluster, name).state for name in ("events", "version")] == ["ok", "ok"]
    assert runs() == 2


@pytest.mark.parametrize(("seconds", "expected"), [(60, 2), (3600, 1)])
def test_a_plugin_is_run_again_before_its_stated_expiry(kube, poll, tmp_path, seconds, expected):
    expiry = (timezone.now() + timedelta(seconds=seconds)).isoformat()
    status = {"token": kube.reader_token, "expirationTimestamp": expiry}
    cluster, runs = plugin_that_prints(kube, tmp_path, status)
    assert [poll(cluster, "version").state for _ in range(2)] == ["ok", "ok"]
    assert runs() == expected


def test_a_plugin_that_prints_only_expired_tokens_is_tried_twice(kube, poll, tmp_path):
    cluster, runs = plugin_that_prints(kube, tmp_path, {"token": token_that_expires(kube, -60)})
    assert (poll(cluster, "events").state, runs()) == ("unauthorized", 2)


def test_a_token_file_is_read_again_when_its_token_is_refused(kube, poll, tmp_path):
    (tmp_path / "token").write_text(token_that_expires(kube, -60))
    (tmp_path / "config").write_text(kubeconfig_with(kube, {"tokenFile": "token"}))
    cluster, _ = register_context(str(tmp_path / "config"), "")
    assert poll(cluster, "events").state == "unauthorized"
    (tmp_path / "token").write_text(kube.reader_token)
    assert poll(cluster, "events").state == "ok"


def test_a_proxy_is_used_with_its_login(kube, connect, poll):
    logins = []

    class Tunnel(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            logins.append(self.headers["Proxy-Authorization"])
            with socket.create_connection(("127.0.0.1", kube.port)) as server:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {server: self.connection, self.connection: server}
                while ready := select.select(list(other), [], [], 5)[0]:
                    if not (data := ready[0].recv(65_536)):
                        return
                    other[ready[0]].sendall(data)

    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        cluster = connect(kube, proxy_url=f"http://127.0.0.1:{proxy.server_port}")
        cluster.sealed_secrets = vault.seal({"token": kube.reader_token, "proxy_login": "me:p@ss/"})
        cluster.save()
        assert poll(cluster, "events").state == "ok"
        proxy.shutdown()
    assert set(logins) == {f"Basic {encoded('me:p@ss/')}"}
