"""The Containerfile's commands, run in a clean virtual environment. No image is built."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab import http
from tests.lab.migrated import FILE_NAME, copy_migrated_database
from tests.lab.processes import free_port
from tests.lab.product import PASSWORD, Product

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
HOST = "watchkeeper.example.com"


def follow_containerfile(root):
    """With / at `root`. Gives the image's environment and its command."""
    subprocess.run([sys.executable, "-m", "venv", root / "python"], check=True)
    path = f"{root}/python/bin:{os.defpath}"
    text = (ROOT / "Containerfile").read_text().replace("\\\n", "").replace("$PATH", path)
    # Compiling takes long, and changes only the speed. pyproject.toml asks for it too.
    text = text.replace("--compile-bytecode", "--no-compile-bytecode")
    text = re.sub(r"(?<=[ =])(?=/(src|opt|data)\b)", str(root), text)
    building, image, folder = {**os.environ, "PATH": path, "VIRTUAL_ENV": ""}, {}, root
    for verb, _, rest in (line.partition(" ") for line in text.splitlines()):
        if verb == "WORKDIR":
            (folder := Path(rest)).mkdir(exist_ok=True)
        elif verb == "COPY" and not rest.startswith("--from"):
            *sources, target = rest.split()
            subprocess.run(["cp", "-r", *sources, folder / target], cwd=ROOT, check=True)
        elif verb == "RUN":
            subprocess.run(rest, shell=True, cwd=folder, env=building, check=True)
        elif verb == "ENV":
            image |= (pair.split("=", 1) for pair in shlex.split(rest))
        elif verb == "CMD":
            command = json.loads(rest)
    shutil.rmtree(root / "src")  # the last stage doesn't have it
    return image, command


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    root = tmp_path_factory.mktemp("image")
    environment, command = follow_containerfile(root)
    assert command[1] == "serve"
    program = Path(shutil.which(command[0], path=environment["PATH"]))
    sso = {
        "WATCHKEEPER_OIDC_ISSUER": f"http://127.0.0.1:{free_port()}",
        "WATCHKEEPER_OIDC_CLIENT_ID": "unused",
    }
    product = Product(root, program, WATCHKEEPER_URL=f"https://{HOST}/", **sso, **environment)
    # tests/test_packaging.py has an installed copy run its own migrations.
    copy_migrated_database(root / "data" / FILE_NAME)
    with product.serving():
        yield product


def through_proxy(product, method, path, headers=(), **options):
    headers = {"Host": HOST, "X-Forwarded-Proto": "https", **dict(headers)}
    return http.request(method, product.url + path, headers=headers, redirect=False, **options)


def cookies_of(response):
    return "; ".join(it.partition(";")[0] for it in response.headers.getlist("Set-Cookie"))


def test_one_can_sign_in_behind_a_tls_proxy(product):
    form = through_proxy(product, "GET", "/login/")
    csrf = re.search(r'csrfmiddlewaretoken" value="(\w+)', form.data.decode())[1]
    fields = {"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": csrf}
    headers = {"Cookie": cookies_of(form), "Origin": f"https://{HOST}"}
    done = through_proxy(product, "POST", "/login/", headers, fields=fields)
    assert all("; Secure" in cookie for cookie in done.headers.getlist("Set-Cookie"))
    for path in "/", "/admin/", "/kubelet/check/", "/static/app.css":
        page = through_proxy(product, "GET", path, {"Cookie": cookies_of(done)})
        assert (page.status, "Strict-Transport-Security" in page.headers) == (200, True), path


def test_plain_http_is_redirected_but_for_probes_and_scrapes(product):
    plain = {"X-Forwarded-Proto": "http"}
    assert through_proxy(product, "GET", "/", plain).headers["Location"] == f"https://{HOST}/"
    assert through_proxy(product, "GET", "/", {"Host": "other.example.com"}).status == 400
    scrape = {"Authorization": f"Bearer {product.token}"}
    metrics = http.request("GET", f"{product.url}/metrics", headers=scrape, redirect=False)
    assert b'watchkeeper_last_seen_timestamp_seconds{process="worker"}' in metrics.data


def test_the_deployment_checks_are_clean(product):
    assert "no issues" in product.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_it_has_both_extras_and_no_test_tools(product):
    (packages,) = product.program.parents[1].glob("lib/*/site-packages")
    wanted = {name: (packages / name).exists() for name in ("psycopg_pool", "authlib", "pytest")}
    assert wanted == {"psycopg_pool": True, "authlib": True, "pytest": False}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("WATCHKEEPER_URL", HOST),
        ("WATCHKEEPER_URL", f"https://{HOST}/dashboard"),
        ("WATCHKEEPER_OIDC_CLIENT_ID", "watchkeeper"),
        ("DATABASE_URL", "not a URL"),
    ],
)
def test_a_bad_setting_is_one_line_that_names_it(tmp_path, name, value):
    (line,) = (
        Product(tmp_path, pristine=True, **{name: value}).run("check", code=1).stderr.splitlines()
    )
    assert name in line
