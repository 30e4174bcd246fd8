import base64

import pytest
import yaml
from django.contrib.admin.models import LogEntry

from collectors.api.credentials import context_of
from collectors.clusters import vault
from collectors.clusters.models import Cluster, Visit
from collectors.clusters.names import stored_name
from tests.clusters.conftest import LIST, SECRET
from tests.lab.certificates import self_signed


def kubeconfig(user=None, **cluster):
    return yaml.safe_dump(
        {
            "current-context": "one",
            "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:2", **cluster}}],
            "users": [
                {"name": "u", "user": user or {"token": SECRET}},
                {"name": "other", "user": {"token": "of-another-cluster"}},
            ],
            "contexts": [{"name": "one", "context": {"cluster": "c", "user": "u"}}],
        }
    )


@pytest.fixture
def cluster(save):
    assert not save(token=f" Bearer {SECRET}\n", labels="env = prod,tier=1", namespaces="a, b a")
    return Cluster.objects.get()


def test_a_cluster_is_saved_with_its_secret_encrypted(cluster):
    assert context_of(cluster).user == {"token": SECRET}
    assert SECRET not in str([*Cluster.objects.values(), *LogEntry.objects.values()])
    assert (cluster.labels, cluster.namespaces) == ({"env": "prod", "tier": "1"}, ["a", "b"])
    assert {"version", "events"} <= set(
        Visit.due().values_list("cluster__sources__name", flat=True)
    )


@pytest.mark.parametrize(
    "change",
    [
        {"url": "https://127.0.0.1:3"},
        {"proxy_url": "http://127.0.0.1:3"},
        {"verify_tls": None},
        {"ca_certificate": self_signed()[0]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_sending_the_secret_elsewhere_needs_it_typed_again(cluster, save, change):
    assert "again" in save(cluster, **change)["token"][0]
    assert not save(cluster, **change, token=SECRET)


def test_other_edits_keep_the_secret_and_the_name(cluster, save):
    pem = self_signed()[0]
    assert not save(cluster, token=SECRET, ca_certificate=base64.b64encode(pem.encode()).decode())
    assert not save(cluster, name="new", paused="on", ca_certificate=pem.replace("\n", "\r\n"))
    cluster = Cluster.objects.get(name="prod", paused=True, ca_certificate=pem)
    assert context_of(cluster).user == {"token": SECRET}
    assert not Visit.due().exists()


def test_a_pasted_kubeconfig_keeps_only_its_own_context(save):
    assert not save(
        access="pasted", url="", kubeconfig="\ufeff" + kubeconfig().replace("\n", "\r\n")
    )
    cluster = Cluster.objects.get()
    assert (cluster.url, context_of(cluster).user) == ("https://127.0.0.1:2", {"token": SECRET})
    assert "of-another-cluster" not in str(vault.unseal(cluster.sealed_secrets))
    assert not save(cluster, access="pasted", url=cluster.url, context="one", poll_interval=30)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (kubeconfig({"exec": {"command": "aws"}}), "`exec` in user “u” would run a command"),
        (kubeconfig({"auth-provider": {"name": "gcp"}}), "can run a command"),
        (kubeconfig({"tokenFile": "token"}), "would read a file"),
        (kubeconfig({"client-key": "key.pem"}), "would read a file"),
        (kubeconfig(**{"certificate-authority": "ca.pem"}), "would read a file"),
        (kubeconfig({"token": SECRET, "as": "root"}), "impersonates"),
        (kubeconfig({"token": "REDACTED"}), "--flatten"),
        (kubeconfig(server="file:///"), "no cluster with an http(s) `server`"),
        (f"users: [{SECRET}", "isn't valid YAML"),
        (f"token: *{SECRET}", "line 1: quote a value"),
        ("users:\n\t- name: u", "tab"),
        (SECRET, "isn't a mapping"),
    ],
    ids=range(12),
)
def test_a_pasted_kubeconfig_is_refused_with_the_reason(save, text, reason):
    assert reason in save(access="pasted", kubeconfig=text)["kubeconfig"][0]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("access", "file"),
        ("url", "http://127.0.0.1:1"),
        ("url", ""),
        ("proxy_url", f"http://user:{SECRET}@127.0.0.1:3"),
        ("token", "two\nlines"),
        ("token", ""),
        ("ca_certificate", "ca.pem"),
        ("labels", "prod"),
        ("namespaces", "../secrets"),
        ("poll_interval", 0),
    ],
)
def test_a_bad_field_is_named(save, field, value):
    assert list(save(**{"token": SECRET, field: value})) == [field]


def test_the_pods_own_account_cant_be_sent_elsewhere(save):
    assert not save(access="in_cluster", proxy_url="http://127.0.0.1:3", verify_tls=None)
    assert Cluster.objects.values_list("url", "proxy_url", "verify_tls").get() == ("", "", True)


def test_a_cluster_from_a_file_takes_no_connection_setting_from_the_form(db, save):
    reference = {
        "access": "file",
        "kubeconfig_path": "config",
        "context": "one",
        "url": "https://a",
    }
    cluster = Cluster.objects.create(name="prod", **reference)
    assert not save(cluster, labels="a=b", kubeconfig_path="other", context="two", verify_tls=None)
    assert Cluster.objects.get(**reference, verify_tls=True).labels == {"a": "b"}


def test_pausing_resuming_and_deleting(cluster, admin_client):
    for action, paused in (("pause", True), ("resume", False)):
        admin_client.post(LIST, {"action": action, "_selected_action": cluster.pk})
        assert Cluster.objects.get().paused is paused
    assert "with everything collected" in admin_client.get(f"{LIST}{cluster.pk}/delete/").text
    admin_client.post(f"{LIST}{cluster.pk}/delete/", {"post": "yes"})
    assert not Cluster.objects.exists()
    assert Cluster._base_manager.get().sealed_secrets == ""


def test_a_name_that_differs_only_in_case_is_taken(cluster, save):
    assert save(name="PROD", token=SECRET) == {"name": ["Another cluster is already named “prod”."]}


def test_older_clusters_that_differ_only_in_case_each_still_work(cluster, save, admin_client):
    twin = Cluster.objects.create(name="Prod", url=cluster.url)
    assert not save(twin, labels="a=b")
    for each in cluster, twin:
        assert stored_name(each.name) == each.name
        assert admin_client.get(each.get_absolute_url()).context["cluster"] == each
