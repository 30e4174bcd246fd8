import os
from io import StringIO

import pytest
import yaml
from django.core.management import CommandError, call_command

from collectors.api.credentials import context_of
from collectors.clusters.models import Cluster

CONTEXTS = {
    "arn:aws:eks:eu-west-1:111122223333:cluster/Prod": "prod",
    "arn:aws:eks:us-east-1:111122223333:cluster/prod": "prod-2",
    "default/api-ocp-example-com:6443/kube:admin": "ocp-example-com",
    "gke_shop_europe-west1_main": "gke_shop_europe-west1_main",
}


@pytest.fixture
def file(tmp_path, db):
    document = {
        "current-context": "gke_shop_europe-west1_main",
        "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "u", "user": {"tokenFile": "token"}}],
        "contexts": [{"name": it, "context": {"cluster": "c", "user": "u"}} for it in CONTEXTS],
    }
    (tmp_path / "config").write_text(yaml.safe_dump(document))
    return tmp_path / "config"


def connect(*arguments):
    call_command("connect", *arguments, stdout=StringIO())
    return dict(Cluster.objects.values_list("context", "name"))


def test_names_come_from_contexts_and_repeating_adds_nothing(file):
    assert list(connect("--kubeconfig", file)) == ["gke_shop_europe-west1_main"]
    assert (
        connect("--kubeconfig", file, "--all") == connect("--kubeconfig", file, "--all") == CONTEXTS
    )
    assert Cluster.objects.count() == len(CONTEXTS)


def test_letter_case_makes_no_second_cluster(file):
    Cluster.objects.create(name="PROD")
    assert connect("--kubeconfig", file, "--name", "Main") == connect(
        "--kubeconfig", file, "--name", "main"
    )
    names = set(connect("--kubeconfig", file, "--all").values())
    assert names == {"PROD", "prod-2", "prod-3", "ocp-example-com", "Main"}


def test_paths_hold_from_any_working_folder(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    monkeypatch.setenv("KUBECONFIG", f"absent{os.pathsep}config")
    connect("--name", "main")
    monkeypatch.chdir("/")
    assert context_of(Cluster.objects.get(name="main")).user == {
        "tokenFile": f"{file.parent}/token"
    }


@pytest.mark.parametrize(
    ("arguments", "message", "code"),
    [
        (["--context", "typo"], "no context “typo”. Its contexts: arn:", 1),
        (["--name", "a b"], "can't be a name", 1),
        (["--name", "taken"], "already named", 1),
        (["--name", "Taken"], "already named “taken”", 1),
        (["--all", "--name", "x"], "can't go with --all", 2),
        (["--kubeconfig", "absent"], "There is no kubeconfig at", 1),
    ],
)
def test_a_mistake_is_explained(file, arguments, message, code):
    Cluster.objects.create(name="taken")
    with pytest.raises(CommandError, match=message) as failure:
        connect("--kubeconfig", file, *arguments)
    assert failure.value.returncode == code


def test_one_click_registers_the_servers_own_contexts(file, monkeypatch, admin_client):
    assert "Connect them" not in admin_client.get("/").text
    monkeypatch.setenv("KUBECONFIG", str(file))
    assert "Connect them" in admin_client.get("/").text
    admin_client.post("/connect/")
    assert dict(Cluster.objects.values_list("context", "name")) == CONTEXTS
