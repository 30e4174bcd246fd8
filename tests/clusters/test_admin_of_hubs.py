import pytest
from django.contrib.auth.models import Group

from collectors.api.credentials import context_of
from collectors.clusters import vault
from collectors.clusters.models import Cluster
from collectors.hubs import members
from collectors.hubs.configuring import DiscoverySettings, configure, settings_of
from collectors.hubs.parse import parse_managed_cluster
from tests.clusters.conftest import LIST, SECRET
from tests.hubs.objects import managed_cluster

PROXY = "https://127.0.0.1:3"


@pytest.fixture
def hub(save):
    assert save(token=SECRET, discover="on", selector="env=prod") == {}
    hub = Cluster.objects.get()
    members.join(hub, [parse_managed_cluster(managed_cluster(it, env=it)) for it in ("a", "b")])
    return hub


def groups_by_cluster():
    return {it.name: [group.name for group in it.groups.all()] for it in Cluster.objects.all()}


def test_discovery_is_set_in_the_form_and_a_new_proxy_needs_the_secret(save, hub):
    assert settings_of(hub) == DiscoverySettings("env=prod")
    assert list(save(hub, discover="on", selector="env in prod")) == ["selector"]
    proxied = {"discover": "on", "hub_proxy": PROXY, "service_account": "watchkeeper"}
    assert save(hub, **proxied) == {"token": ["Type the token again to change the cluster proxy."]}
    assert save(hub, **proxied, token=SECRET) == {}
    assert save(hub, **proxied, selector="tier") == {}
    assert settings_of(hub) == DiscoverySettings("tier", PROXY, service_account="watchkeeper")
    moved = {**proxied, "hub_proxy": f"{PROXY}0"}
    assert "fleet file" in save(hub, **moved, access="in_cluster")["hub_proxy"][0]
    assert save(hub) == {}
    assert (settings_of(hub), Cluster.objects.filter(paused=True).count()) == (None, 2)


def test_a_discovered_clusters_token_stays_with_the_proxy(save, hub):
    configure(hub, DiscoverySettings(proxy=PROXY, service_account="watchkeeper"))
    rows = Cluster.objects.filter(name="a")
    rows.update(access="proxy", url=f"{PROXY}/a", sealed_secrets=vault.seal({"token": SECRET}))
    assert save(rows.get(), access="", proxy_url="http://127.0.0.1:4", poll_interval=10) == {}
    assert (context_of(rows.get()).cluster, rows.get().poll_interval) == (
        {"server": f"{PROXY}/a"},
        10,
    )
    assert save(rows.get()) == {"token": ["Give the token."]}
    assert save(rows.get(), token="its-own") == {}
    assert (context_of(rows.get()).user, rows.get().hub) == ({"token": "its-own"}, hub)


def test_clusters_are_labelled_and_limited_in_bulk(admin_client, save, hub):
    def act(action, query="", **data):
        chosen = {"action": action, "select_across": 1, "_selected_action": hub.pk}
        question = admin_client.post(f"{LIST}?{query}", {**chosen, "index": 0})
        answer = {**dict(question.context["selection"]), **data, "confirmed": "Yes"}
        return admin_client.post(f"{LIST}?{query}", answer).status_code

    sre, dba = (Group.objects.create(name=name) for name in ("sre", "dba"))
    assert act("label", add="a b") == 200
    assert act("label", "managed_by=hub", add="tier=1", remove="env") == 302
    assert [it.labels for it in Cluster.objects.all()] == [{"tier": "1"}, {"tier": "1"}, {}]
    assert act("limit", "q=tier=1+b", groups=[dba.pk]) == 302
    assert act("limit", "managed_by=hand", groups=[sre.pk]) == 302
    assert groups_by_cluster() == {"a": ["sre"], "b": ["dba"], "prod": ["sre"]}
    assert save(hub, discover="on", poll_interval=120) == {}
    assert groups_by_cluster() == {"a": [], "b": ["dba"], "prod": []}
    assert {it.poll_interval for it in Cluster.objects.all()} == {120}


def test_the_admin_shows_what_manages_each_cluster(admin_client, hub):
    Cluster.objects.filter(pk=hub.pk).update(fleet_file="/srv/fleet.yaml")
    assert admin_client.get(LIST).text.count("Hub prod") == 2
    assert "File fleet.yaml" in admin_client.get(LIST, {"managed_by": "file"}).text
    assert "/srv/fleet.yaml" in admin_client.get(f"{LIST}{hub.pk}/change/").text
