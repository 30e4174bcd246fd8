"""A wheel and a git URL each install outside the checkout, and do the main job."""

import subprocess
import sys
from pathlib import Path

import pytest
from django.utils import timezone

from tests.events.fixtures import event
from tests.lab import http
from tests.lab.processes import wait_for
from tests.lab.product import Product

ROOT = Path(__file__).resolve().parents[1]
UV = ROOT / ".tools" / "bin" / "uv"


def wheel(folder):
    subprocess.run([UV, "build", "-q", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.slow
def test_a_copy_from_a_git_url_has_the_command_its_pages_and_its_files(tmp_path):
    install = [UV, "pip", "install", "-q", "--no-deps", "--python", sys.executable]
    subprocess.run([*install, "--target", "copy", f"git+{ROOT.as_uri()}"], check=True, cwd=tmp_path)
    wanted = "bin/watchkeeper", "dashboard/templates/base.html", "dashboard/static/app.css"
    assert [name for name in wanted if not (tmp_path / "copy" / name).exists()] == []


def test_an_installed_copy_polls_and_serves(kube, tmp_path):
    environment = tmp_path / "environment"
    subprocess.run([UV, "venv", "-q", "--python", sys.executable, environment], check=True)
    install = [UV, "pip", "install", "-q", "--python", environment, wheel(tmp_path)]
    subprocess.run(install, check=True, cwd=tmp_path)
    product = Product(tmp_path / "home", program=environment / "bin" / "watchkeeper", pristine=True)
    kube.apply(event("seen", first=timezone.now()))
    product.run("connect", "--kubeconfig", kube.kubeconfig())
    with product.serving():
        wait_for(lambda: [item["name"] for item in product.items("events")] == ["seen"])
        for path in ("/login/", "/static/app.css", "/static/vendor/uplot/LICENSE"):
            assert http.request("GET", product.url + path).status == 200
