"""REDIS_URL against a real Redis with TLS and a real sentinel, and the released entry points."""

import runpy
from contextlib import ExitStack

import pytest
from celery import Celery
from kombu.exceptions import OperationalError

from dashboard.settings import workers
from tests.lab import http
from tests.lab.certificates import self_signed
from tests.lab.processes import Process, free_port, wait_for
from tests.lab.product import Product
from tests.lab.programs import program

pytestmark = pytest.mark.slow


@pytest.fixture
def start(tmp_path):
    """Start a process that lasts until the test ends."""
    with ExitStack() as stack:

        def run(name, command, **options):
            process = Process(command, tmp_path / f"{name}.log", cwd=tmp_path, **options)
            stack.callback(process.stop)
            return process

        yield run


@pytest.fixture
def start_redis(start, tmp_path):
    def run(name, *lines, flags=(), ready="Ready to accept"):
        (file := tmp_path / f"{name}.conf").write_text("\n".join(["bind 127.0.0.1", *lines, ""]))
        server = start(name, [program("redis-server", "redis-server"), file, *flags])
        server.wait_until(lambda: ready in server.output)

    return run


@pytest.fixture
def tls_port(start_redis, tmp_path):
    for name, pem in zip(("cert.pem", "key.pem"), self_signed("CN=localhost"), strict=True):
        (tmp_path / name).write_text(pem)
    port, files = free_port(), ["tls-cert-file cert.pem", "tls-key-file key.pem"]
    start_redis("tls", "port 0", f"tls-port {port}", "tls-auth-clients no", *files)
    return port


def ping(monkeypatch, url):
    """Connect as a worker would with this REDIS_URL."""
    monkeypatch.setenv("REDIS_URL", url)
    app = Celery(set_as_current=False, fixups=[])
    app.config_from_object(runpy.run_path(workers.__file__), namespace="CELERY")
    with app.connection_for_write() as broker:
        return broker.ensure_connection(max_retries=0).default_channel.client.ping()


def test_a_redis_with_tls_is_verified_by_default(tls_port, monkeypatch, tmp_path):
    with pytest.raises(OperationalError, match="self-signed certificate"):
        ping(monkeypatch, f"rediss://localhost:{tls_port}/0")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert ping(monkeypatch, f"rediss://localhost:{tls_port}/0")
    with pytest.raises(OperationalError, match="mismatch"):
        ping(monkeypatch, f"rediss://127.0.0.1:{tls_port}/0")


def test_the_url_can_name_a_ca_or_switch_verification_off(tls_port, monkeypatch, tmp_path):
    trusting = f"{tls_port}/0?ssl_ca_certs={tmp_path / 'cert.pem'}"
    assert ping(monkeypatch, f"rediss://localhost:{trusting}")
    with pytest.raises(OperationalError, match="mismatch"):
        ping(monkeypatch, f"rediss://127.0.0.1:{trusting}")
    assert ping(monkeypatch, f"rediss://127.0.0.1:{tls_port}/0?ssl_cert_reqs=none")


def test_wsgi_and_celery_work_together_through_a_sentinel(start, start_redis, tmp_path):
    master, sentinel, down, web = (free_port() for _ in range(4))
    start_redis("master", f"port {master}", "requirepass for-the-master")
    start_redis(
        *("sentinel", f"port {sentinel}", "requirepass for-the-sentinel"),
        f"sentinel monitor queue 127.0.0.1 {master} 1",
        "sentinel auth-pass queue for-the-master",
        flags=["--sentinel"],
        ready="+monitor",
    )
    urls = (f"sentinel://:for-the-master@127.0.0.1:{port}/0" for port in (down, sentinel))
    product = Product(
        tmp_path,
        REDIS_URL=";".join(urls),
        WATCHKEEPER_REDIS_MASTER="queue",
        WATCHKEEPER_REDIS_SENTINEL_PASSWORD="for-the-sentinel",
    )
    headers = {"Authorization": f"Bearer {product.token}"}
    commands = {
        "web": ["waitress-serve", f"--listen=127.0.0.1:{web}", "dashboard.wsgi:application"],
        "worker": ["celery", "-A", "collectors", "worker"],
        "beat": ["celery", "-A", "collectors", "beat"],
    }
    for role, (name, *arguments) in commands.items():
        start(role, [product.program.with_name(name), *arguments], env=product.environment)
    product.url = f"http://127.0.0.1:{web}"
    wait_for(product.is_up)
    assert http.request("GET", f"{product.url}/static/app.css").status == 200

    def worker_last_seen():
        lines = http.request("GET", f"{product.url}/metrics", headers=headers).data.splitlines()
        return next(line for line in lines if b'{process="worker"}' in line)

    before = worker_last_seen()
    wait_for(lambda: worker_last_seen() != before, what="a job to pass through the broker")
