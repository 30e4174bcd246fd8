"""The stored answer, findings and metrics of the kubelet subject."""

import pytest

from collectors.clusters.models import Cluster
from collectors.findings.models import Finding
from tests.answers import assess, summaries
from tests.kubelet.objects import NEW, OLD, config, node, pool, pool_label, pool_with


@pytest.mark.parametrize(
    ("objects", "tone", "text"),
    [
        ([OLD, NEW, pool(), node()], "bad", "1 error"),
        ([config("maxPod: 1"), pool()], "warn", "1 warning"),
        ([OLD, pool_with("99-worker-generated-kubelet")], "ok", "No findings"),
        ([pool_with("97-worker-generated-kubelet")], "ok", "No configs"),
        ([pool_with("99-worker-generated-kubelet")], "unknown", "Unknown"),
        ([OLD], "unknown", "Unknown"),
        ([], "unknown", "Unknown"),
    ],
)
def test_the_fleet_column_is_green_only_on_evidence(snapshot, objects, tone, text):
    cluster = snapshot(*objects)
    summary = summaries("kubelet")[cluster.pk]
    assert (str(summary.tone), summary.text) == (tone, text)


@pytest.mark.parametrize(
    ("outcome", "tone"),
    [("pending", "unknown"), ("forbidden", "unknown"), ("not_installed", "none")],
)
def test_a_source_that_was_not_read_is_never_good_news(db, outcome, tone):
    cluster = Cluster.objects.create(name="live")
    cluster.sources.update(outcome=outcome)
    assert str(summaries("kubelet")[cluster.pk].tone) == tone


def open_findings():
    assess()
    return list(Finding.objects.filter(subject="kubelet", until=None).order_by("name", "key"))


def test_each_finding_is_stored_with_its_rule_its_fix_and_its_evidence(admin_client, live):
    live(OLD, NEW, pool(), node())
    hidden, quantity = open_findings()
    assert (hidden.check_name, hidden.name, hidden.severity) == (
        "hidden-config",
        "dense",
        "warning",
    )
    assert (quantity.check_name, quantity.kind) == ("reserved-quantity", "KubeletConfig")
    assert quantity.title == "A KubeletConfig's systemReserved.memory stops the kubelet"
    assert (quantity.severity, quantity.fix) == ("error", "Write 1Gi.")
    ((_, shown),) = admin_client.get(quantity.url).context["findings"]
    assert shown.message == quantity.message


def test_one_fault_on_two_pools_is_two_findings(live):
    nodes = node(), node("router", roles=["infra"])
    live(config("kubeReserved: {memory: 20Gi}"), pool(), pool("infra"), *nodes)
    assert [one.check_name for one in open_findings()] == ["over-capacity"] * 2


def test_a_finding_outlasts_its_wording_and_closes_only_on_evidence(live):
    greedy = config("kubeReserved: {memory: 20Gi}"), pool(machines=1)
    live(*greedy, node(memory="16Gi"))
    (first,) = open_findings()
    live(*greedy, node("renamed", memory="8Gi"))
    assert [(one.pk, "renamed" in one.message) for one in open_findings()] == [(first.pk, True)]
    live(*greedy)
    assert [(one.pk, one.was_confirmed) for one in open_findings()] == [(first.pk, False)]
    live(*greedy, node(memory="64Gi"))
    assert open_findings() == []


def test_a_live_pool_with_an_unexplained_config_is_unknown(live):
    cluster = live(pool_with("99-worker-generated-kubelet"))
    summary = summaries("kubelet")[cluster.pk]
    assert (summary.text, summary.detail) == ("Unknown", "1 check not made")


def test_a_config_that_selects_a_pool_and_its_parent_explains_both_its_files(live):
    both = config("maxPods: 500", machineConfigPoolSelector={"matchLabels": {"size": "large"}})
    pools = (
        pool_with("99-worker-generated-kubelet"),
        pool_with("99-worker-generated-kubelet", "99-infra-generated-kubelet", name="infra"),
    )
    for each in pools:
        each["metadata"]["labels"] = pool_label(each["metadata"]["name"]) | {"size": "large"}
    cluster = live(both, *pools)
    assert summaries("kubelet")[cluster.pk].text == "No findings"


def test_the_metrics_give_a_zero_only_on_complete_evidence(admin_client, live):
    live(NEW, pool(), name="broken", outcome="unreachable")
    live(OLD, pool(), name="clean")
    live(OLD, pool(), name="silent", outcome="unreachable")
    live(name="plain", outcome="not_installed")
    lines = admin_client.get("/metrics").text.splitlines()
    assert [line for line in lines if line.startswith("watchkeeper_kubelet_findings")] == [
        'watchkeeper_kubelet_findings{cluster="broken",severity="error"} 1.0',
        'watchkeeper_kubelet_findings{cluster="clean",severity="error"} 0.0',
        'watchkeeper_kubelet_findings{cluster="clean",severity="warning"} 0.0',
    ]
