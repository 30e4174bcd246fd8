"""The page that checks a pasted config."""

import pytest
from playwright.sync_api import expect

from tests.kubelet.objects import (
    OLD,
    as_text,
    config,
    pool,
    pool_label,
    pool_with,
    refused_by_the_operator,
)
from tests.kubelet.pages import words
from tests.manifests.objects import OLD_JOB, configuration_policy, policy, thing

EDITOR = "KubeletConfig or KubeletConfiguration"


def paste(client, *objects, **fields):
    return words(client.post("/kubelet/check/", {"text": as_text(*objects), **fields}))


def test_a_new_config_shows_what_it_would_roll_and_hide(admin_client, fleet):
    text = paste(admin_client, config("podPidsLimit: 2048"), cluster="west")
    assert "Applying it would drain and reboot 5 nodes" in text
    assert "maxPods 500 250" in text
    assert "On worker, tuning comes later and replaces this config whole" in text


def test_an_edit_keeps_its_place_so_editing_a_hidden_config_changes_nothing(admin_client, fleet):
    text = paste(admin_client, config("maxPods: 600", "dense"), cluster="east")
    assert "hidden-config" in text
    assert "It changes no pool's settings." in text


def test_other_manifests_say_nothing_of_nodes_and_link_to_their_lines(admin_client, fleet):
    old_field = thing("apps/v1", "Deployment", spec={"rollbackTo": {"revision": 1}})
    text = paste(admin_client, old_field, cluster="west")
    assert ("See line 6" in text, "no node would change" in text) == (True, False)
    kustomization = thing("kustomize.config.k8s.io/v1beta1", "Kustomization", resources=["a"])
    assert "No findings in what could be checked" in paste(admin_client, kustomization)


def test_a_refused_edit_rolls_nothing_and_a_variable_is_no_refusal(admin_client, fleet):
    text = paste(admin_client, config("maxPods: '${PODS}'", "dense"), cluster="west")
    assert "No findings in what could be checked" in text
    text = paste(admin_client, config("maxPods: many", "dense"), cluster="west")
    assert "It would be refused, so no node would change." in text


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        (config("maxPods: 500, port: 10250", "dense"), "port 10250 (default) 10250"),
        (config("maxPods: 500", "dense", tlsSecurityProfile={"type": "Old"}), "{type: Old}"),
    ],
)
def test_whatever_changes_the_file_on_the_nodes_rolls_them(admin_client, fleet, edit, change):
    text = paste(admin_client, edit, cluster="west")
    assert ("reboot 5 nodes" in text, change in text) == (True, True)


def test_a_paste_is_held_against_the_clusters_nodes_and_release(admin_client, fleet):
    greedy = config("kubeReserved: {memory: 20Gi}, failSwapOn: false", "dense")
    assert "no nodes are at hand" in paste(admin_client, greedy)
    text = paste(admin_client, greedy, cluster="west")
    assert "worker-0, the smallest node of worker, has 16Gi" in text
    assert "forbidden-field" not in text
    assert "forbidden-field" in paste(admin_client, greedy, cluster="west", release="4.21")


def test_a_paste_says_what_is_not_known_of_the_cluster(admin_client, snapshot):
    unsized = pool_with("99-worker-generated-kubelet") | {"status": {"conditions": []}}
    snapshot(unsized)
    text = paste(admin_client, config("maxPods: 300"), cluster="east")
    assert "Nothing found, but the cluster's data is incomplete" in text
    assert "KubeletConfigs may be missing from the files of east" in text
    assert "drain and reboot an unknown number of nodes" in text


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"text": "a: [\n"}, 200, "not valid YAML"),
        ({"text": "maxPods: 500"}, 200, "no Kubernetes object here"),
        ({"text": "apiVersion: v1\nkind: Pod"}, 200, "No findings"),
        ({"text": "a" * 50_001}, 422, "Paste at most 50,000 characters"),
        ({"text": f"[&a {{apiVersion: v1, kind: Pod}}{', *a' * 200}]"}, 200, "at most 200 objects"),
        ({"text": "a", "release": "new"}, 422, "is not a version"),
    ],
)
def test_a_paste_that_cannot_be_checked_says_why(admin_client, fields, status, message):
    response = admin_client.post("/kubelet/check/", fields)
    assert (response.status_code, message in response.text) == (status, True)


def test_a_paste_gets_every_check_that_lint_makes(admin_client):
    text = paste(admin_client, policy(configuration_policy(OLD_JOB)), release="4.12")
    assert "apiVersion: batch/v1beta1 removed removed-api batch/v1beta1 CronJob is removed" in text
    comment = "# watchkeeper: ignore removed-api -- it goes in May\n"
    text = words(admin_client.post("/kubelet/check/", {"text": comment + as_text(OLD_JOB)}))
    assert ("No findings" in text, "Silenced removed-api it goes in May" in text) == (True, True)


def test_a_wrapped_config_is_held_against_the_cluster_unless_it_is_templated(admin_client, fleet):
    snapshot_class = thing("snapshot.storage.k8s.io/v1beta1", "VolumeSnapshotClass")
    wrapped = configuration_policy(config("podPidsLimit: 2048"), snapshot_class)
    text = paste(admin_client, wrapped, cluster="west")
    assert ("reboot 5 nodes" in text, "removed in OpenShift 4.11" in text) == (True, True)
    text = paste(admin_client, configuration_policy(config("maxPods: '{{ a }}'")), cluster="west")
    assert ("reboot" in text, "No findings in what could be checked" in text) == (False, True)


def test_a_label_with_no_value_is_said_to_block_every_pool(admin_client, fleet):
    selector = {"matchLabels": dict.fromkeys(pool_label("worker"))}
    text = paste(admin_client, config(machineConfigPoolSelector=selector), cluster="west")
    assert "1 error For Kubernetes" in text
    assert 'openshift.io/worker: "", with the quotes.' in text
    assert "worker would be blocked by tuning" in text
    assert "infra would be blocked by tuning" in text


@pytest.mark.parametrize(
    ("refused", "waits"),
    [
        (config("maxPods: many", "bad", on="master"), False),
        (config("maxPods: 1", "Bad_Name"), False),
        (config("maxPods: many", "bad"), True),
    ],
)
def test_a_refused_config_does_not_hide_what_the_other_does(admin_client, fleet, refused, waits):
    text = paste(admin_client, refused, config("maxPods: 600", "dense"), cluster="west")
    assert "no node would change" not in text
    assert "drain and reboot 5 nodes" in text
    assert ("3 nodes, once unblocked" in text, "would be blocked" in text) == (waits, waits)


def test_a_pool_that_is_already_blocked_is_mentioned_until_an_edit_mends_it(admin_client, live):
    live(OLD, config("maxPods: many", "bad"), pool(), pool("master"))
    text = paste(admin_client, config("maxPods: 600", "dense"), cluster="live")
    assert ("worker is already blocked by bad" in text, "No findings" in text) == (True, False)
    assert "drain and reboot 3 nodes, once unblocked" in text
    assert "blocked" not in paste(admin_client, config(on="master"), cluster="live")
    text = paste(admin_client, config("maxPods: 500", "bad"), cluster="live")
    assert "worker would be unblocked" in text


def test_a_config_that_the_operator_refused_is_never_green(admin_client, live):
    refused = refused_by_the_operator(OLD)
    live(refused, pool())
    opened = words(admin_client.get("/kubelet/check/?cluster=live&config=dense"))
    for text in opened, paste(admin_client, refused):
        assert "The operator refused it: Error: no space left" in text
        assert "No findings" not in text
    edited = refused_by_the_operator(config("maxPods: 400", "dense"))
    text = paste(admin_client, edited, cluster="live")
    assert "Whether this edit mends what the operator refused: Error: no space left" in text
    assert "The operator refused it" not in text


def test_a_paste_is_not_green_where_a_config_or_the_release_is_unknown(
    admin_client, live, snapshot
):
    live(pool_with("99-worker-generated-kubelet-3"))
    assert "No KubeletConfig explains" in paste(admin_client, OLD, cluster="live")
    snapshot(OLD, pool(), version="")
    assert "version isn't known" in paste(admin_client, OLD, cluster="east")
    assert "version isn't known" not in paste(admin_client, OLD, cluster="east", release="4.18")


def test_neither_a_half_typed_release_nor_back_costs_the_paste(page, fleet):
    page.goto("/kubelet/check/")
    page.get_by_label(EDITOR).fill(text := as_text(config("kubeReserved: {memory: 20Gi}")))
    page.get_by_label("As if applied to").fill("west")
    page.get_by_label("Release").fill("4.")
    expect(page.locator("#results")).to_contain_text("'4.' is not a version")
    expect(page.locator("#results a")).to_have_count(0)
    page.get_by_label("Release").fill("4.19")
    expect(page.locator("#results")).to_contain_text("(OpenShift 4.19)")
    page.get_by_role("link", name="Pools").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("4 pools")
    page.go_back()
    expect(page.locator("#results")).to_contain_text("(OpenShift 4.19)")
    expect(page.locator(".remark.bad").first).to_contain_text("over-capacity")
    expect(page.get_by_label(EDITOR)).to_have_value(text)


def test_findings_appear_under_their_lines_as_one_types(page, fleet):
    page.goto("/kubelet/")
    page.get_by_role("link", name="reserve", exact=True).click()
    expect(page.locator(".line.bad")).to_contain_text("memory: 1GB")
    expect(page.locator(".line.bad + .remark")).to_contain_text("Write 1Gi.")
    editor = page.get_by_label(EDITOR)
    editor.fill(editor.input_value().replace("1GB", "1Gi"))
    expect(page.get_by_role("heading", level=1)).to_have_text("No findings")
    expect(page.get_by_text("Applying it would drain and reboot 5 nodes")).to_be_visible()
