"""`watchkeeper serve`, as real processes."""

import os
import re
import signal
import socket
import sqlite3
import stat
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from django.utils import timezone

from collectors.fields import to_micros
from collectors.files.limits import MAX_UPLOAD
from collectors.subjects.registry import subjects
from dashboard.server.body_limit import MAX_ANONYMOUS_BODY
from tests.events.fixtures import event
from tests.lab.processes import wait_for
from tests.lab.product import Product

pytestmark = pytest.mark.slow


def worker_of(server):
    tasks = Path(f"/proc/{server.child.pid}/task").glob("*/children")
    return next((int(pid) for task in tasks for pid in task.read_text().split()), None)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_the_first_start_makes_private_keys_and_shows_a_password_once(tmp_path):
    product = Product(tmp_path, pristine=True, WATCHKEEPER_ADMIN_PASSWORD="")
    product.run("poll")  # another command may come first, and must not swallow the password
    for _ in range(2):
        with product.serving("--no-worker") as server:
            pass
    assert len(re.findall(r"password: \S{20}", server.output)) == 1
    for name in ("", "secret.key", "encryption.key"):
        assert stat.S_IMODE((tmp_path / "data" / name).stat().st_mode) & 0o077 == 0


def test_it_polls_on_its_own_and_restarts_a_dead_worker(kube, tmp_path):
    product = Product(tmp_path)
    kube.apply(event("before"))
    product.run("connect", "--kubeconfig", kube.kubeconfig())
    with product.serving() as server:
        wait_for(lambda: product.items("clusters")[0]["kubernetes_version"] == "v1.34.3")
        os.kill(worker_of(server), signal.SIGKILL)
        product.run("connect", "--kubeconfig", kube.kubeconfig(), "--name", "second")
        wait_for(lambda: product.items("clusters")[1]["kubernetes_version"])
    assert "The worker ended with -9" in server.output
    assert kube.reader_token not in server.output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_it(tmp_path, number):
    with Product(tmp_path).serving() as server:
        worker = wait_for(lambda: worker_of(server))
        server.child.send_signal(number)
        assert server.child.wait(30) == (-9 if number == signal.SIGKILL else 0)
        wait_for(lambda: not is_running(worker), 30)
    assert "Traceback" not in server.output


def test_only_someone_signed_in_may_send_a_large_body(tmp_path):
    def send(headers, body=None):
        with closing(HTTPConnection(product.url.removeprefix("http://"), timeout=30)) as server:
            server.request("POST", "/upload/", body, headers)
            response = server.getresponse()
            return response.status, response.read().decode()

    def status(*request):
        return send(*request)[0]

    product, large = Product(tmp_path), bytes(2 * MAX_ANONYMOUS_BODY)
    with product.serving("--no-worker"):
        admin = product.sign_in()
        # No body follows these, so an answer shows that none was waited for.
        for headers in ({}, {"Cookie": "sessionid=made-up-session"}):
            assert status({**headers, "Content-Length": len(large)}) == 413
        assert status({**admin, "Content-Length": 2 * MAX_UPLOAD}) == 413
        assert "Sign in first" in send({"Content-Length": len(large)})[1]
        # These reach Django, which wants a CSRF token.
        assert status(admin, large) == status(admin, iter([large])) == 403
        reader, writer = (
            {"Authorization": f"Bearer {product.run('token', 'admin', *flags).stdout.strip()}"}
            for flags in ([], ["--write"])
        )
        assert status({**reader, "Content-Length": len(large)}) == 413
        assert status(writer, large) == 403


def test_a_port_in_use_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = Product(tmp_path).run("serve", "--port", taken.getsockname()[1], code=1)
    assert "Can't listen on 127.0.0.1" in done.stderr


def test_a_name_that_the_terminal_lacks_is_spelt_out(tmp_path):
    (tmp_path / "é.yaml").write_text("apiVersion: batch/v1beta1\nkind: CronJob\n")
    done = Product(tmp_path, pristine=True, PYTHONIOENCODING="ascii").run("lint", "é.yaml", code=3)
    assert "\\xe9.yaml" in done.stdout


def test_importing_the_settings_writes_nothing(tmp_path):
    product = Product(tmp_path)
    python = product.program.with_name("python")
    subprocess.run([python, "-c", "import dashboard.wsgi"], env=product.environment, check=True)
    assert not (tmp_path / "data").exists()


def test_a_process_that_serves_pages_has_a_larger_cache_than_a_command(tmp_path):
    product = Product(tmp_path)
    size = "print(connection.cursor().execute('PRAGMA cache_size').fetchone()[0])"
    scripts = {"": -32 * 1024, "import dashboard.wsgi; connection.close()": -64 * 1024}
    for start, kibibytes in scripts.items():
        script = f"from django.db import connection\n{start}\n{size}"
        assert int(product.run("shell", "-v0", "-c", script).stdout) == kibibytes


def test_poll_assesses_before_it_exits(kube, tmp_path):
    product = Product(tmp_path)
    product.run("connect", "--kubeconfig", kube.kubeconfig())
    product.run("poll")
    # The rows are read directly, as a page or a route would assess what is outdated.
    with closing(sqlite3.connect(tmp_path / "data" / "watchkeeper.sqlite3")) as database:
        rows = database.execute("SELECT subject, text, valid_until FROM findings_assessment")
        answers = {subject: (text, valid_until) for subject, text, valid_until in rows}
    assert answers.keys() == subjects.keys()
    assert answers["sources"][0] == "Up to date"
    now = to_micros(timezone.now())
    assert [name for name, (_, until) in answers.items() if until <= now] == []
