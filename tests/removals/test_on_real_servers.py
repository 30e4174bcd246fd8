"""These poll Kubernetes 1.25, with exactly the role in deploy/rbac.yaml."""

import json
import re
import subprocess
from collections import Counter
from contextlib import closing
from datetime import timedelta

import pytest
import yaml
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.formats.releases import minor_of
from collectors.removals.apis import Api
from collectors.removals.models import Fact, Traffic, Written
from collectors.removals.parse.hints import WRITTEN_KINDS
from collectors.removals.readiness.api_use import deprecated_apis_in_use
from collectors.removals.sources import SOURCES
from collectors.removals.table import REMOVALS, REMOVED_APIS
from collectors.removals.usage import Usage, hour_of
from dashboard.removals.queries import assessed
from tests.lab.kubernetes import ADMIN_TOKEN, OLD, ROLE
from tests.lab.processes import wait_for
from tests.lab.product import Product
from tests.lab.programs import program, sample
from tests.removals.made import (
    APP,
    FLOWS,
    FLOWS_2,
    HOUR,
    SCALERS,
    cluster_version,
    helm_secret,
    request_count,
    slot,
)

pytestmark = pytest.mark.django_db

RBAC = "rbac.authorization.k8s.io"
SCALER = {
    "apiVersion": "autoscaling/v2beta2",
    "kind": "HorizontalPodAutoscaler",
    "metadata": {"name": "web", "namespace": "shop"},
    "spec": {"maxReplicas": 2, "scaleTargetRef": {"kind": "Deployment", "name": "web"}},
}


@pytest.fixture
def kube(old_kube):
    return old_kube


@pytest.fixture
def poll_all(poll):
    def run(cluster):
        names = ["version", *(source.name for source in SOURCES)]
        return {name: poll(cluster, name).state for name in names}

    return run


def path_to(api):
    return f"/apis/{api.api_version}/{api.resource}"


def allow(kube, token, probe, name, role, subject):
    binding = {
        "apiVersion": f"{RBAC}/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": name},
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "ServiceAccount", "namespace": subject, "name": name}],
    }
    kube.apply(binding)
    wait_for(lambda: kube.request("GET", probe, token=token).status == 200)


def admin_account(kube, name):
    token = kube.account_token("shop", name)
    allow(kube, token, "/api/v1/secrets", name, "cluster-admin", "shop")
    return token


def test_a_server_that_only_watchkeeper_polls_is_unknown_then_ready_then_unknown(
    kube, connect, poll_all, readiness, settings
):
    cluster = connect(kube)
    assert set(poll_all(cluster).values()) == {"ok", "not_installed"}
    poll_all(cluster)
    assert (readiness(cluster)["verdict"], readiness(cluster)["findings"]) == ("unknown", {})
    settings.MIN_COVERAGE = timedelta(0)
    assert readiness(cluster)["verdict"] == "ready"
    assert "may be its own" in readiness(cluster, "1.29")["why"]

    path = f"/apis/{RBAC}/v1/clusterroles/watchkeeper"
    rules = kube.call("GET", path)["rules"]
    kube.call("PATCH", path, {"rules": [it for it in rules if "nonResourceURLs" not in it]})
    try:
        wait_for(lambda: poll_all(cluster)["metrics"] == "forbidden")
        assert readiness(cluster)["verdict"] == "unknown"
        assert 'cannot get path "/metrics"' in readiness(cluster)["why"]
    finally:
        kube.call("PATCH", path, {"rules": rules})
        wait_for(lambda: poll_all(cluster)["metrics"] == "ok")


def test_the_servers_own_log_settles_traffic_on_its_preferred_version(
    kube, connect, poll_all, read, readiness, settings
):
    settings.MIN_COVERAGE = timedelta(0)
    poll_all(cluster := connect(kube))
    read(kube.audit_log, cluster="lab")
    item = readiness(cluster, "1.29")
    assert item["verdict"] == "ready"
    assert set(item["findings"][str(FLOWS_2)]["by_user"]) == {"system:apiserver"}


def test_a_denial_of_metrics_is_given_in_the_servers_words(kube, connect, poll, readiness):
    cluster = connect(kube, token=kube.account_token("shop", "no-role"))
    assert poll(cluster, "metrics").state == "forbidden"
    denial = 'Not permitted. User "system:serviceaccount:shop:no-role" cannot get path "/metrics"'
    assert denial in readiness(cluster)["why"]


def test_an_open_watch_blocks_before_any_counter_has_it(kube, connect, poll_all, readiness):
    url = f"{kube.url}{path_to(SCALERS)}?watch=1"
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    with closing(kube.http.request("GET", url, headers=headers, preload_content=False)):
        poll_all(cluster := connect(kube))
    assert readiness(cluster)["findings"][str(SCALERS)]["blocking"]


def test_metrics_block_and_the_audit_log_then_names_both_callers(kube, tmp_path):
    for name, api, requests in [("flows", FLOWS, 7), ("scaler", SCALERS, 4)]:
        token = admin_account(kube, name)
        for _ in range(requests):
            kube.call("GET", path_to(api), token=token)
    product, log = Product(tmp_path), kube.audit_log

    def findings():
        [item] = json.loads(product.run("readiness", "--json", code=3).stdout)["items"]
        assert (item["verdict"], item["target"]) == ("blocked", "1.26")
        return {finding["api"]: finding for finding in item["findings"]}

    product.run("connect", "--kubeconfig", kube.kubeconfig())
    product.run("poll")
    assert {api: (it["blocking"], it["callers"]) for api, it in findings().items()} == {
        str(FLOWS): (True, []),
        str(SCALERS): (True, []),
    }

    product.run("ingest", "--cluster", "lab", log, log)
    query = 'select(.annotations["k8s.io/removed-release"] == "1.26") | .user.username'
    expected = Counter(
        subprocess.check_output([program("jq", "jq"), "-r", query, log], text=True).split()
    )
    named = findings().values()
    assert {it["user"]: it["requests"] for each in named for it in each["callers"]} == expected
    assert expected["system:serviceaccount:shop:flows"] == 7
    assert expected[APP] == 4
    assert [finding["unnamed_requests"] for finding in named] == [0, 0]


def test_stored_objects_are_hints_and_the_revision_that_helm_would_upgrade_blocks(
    kube, connect, poll, poll_all, readiness, admin_client
):
    cluster = connect(kube, token=admin_account(kube, "helm-reader"))
    kube.apply(
        SCALER,
        helm_secret("web", yaml.safe_dump(SCALER)),
        helm_secret("fixed", yaml.safe_dump(SCALER), version=9),
        helm_secret("fixed", "", version=10),
        helm_secret("fixed", yaml.safe_dump(SCALER), version=11, status="failed"),
        helm_secret("never-worked", yaml.safe_dump(SCALER), status="failed"),
        helm_secret("replaced", yaml.safe_dump(SCALER), status="superseded"),
        helm_secret("gone", yaml.safe_dump(SCALER), version=9, status="superseded"),
        helm_secret("gone", yaml.safe_dump(SCALER), version=10, status="uninstalled"),
    )
    assert poll_all(cluster)["helmreleases"] == "not_installed"
    finding = readiness(cluster)["findings"][str(SCALERS)]
    assert (finding["stored_objects"], finding["helm_releases"]) == (1, [])

    cluster.read_helm_releases = True
    cluster.save()
    assert "Helm releases are to be checked" in readiness(cluster)["why"]
    poll(cluster, "helmreleases")
    releases = readiness(cluster)["findings"][str(SCALERS)]["helm_releases"]
    assert releases == ["shop/never-worked", "shop/replaced", "shop/web"]
    page = admin_client.get(f"/removals/clusters/lab/apis/{SCALERS}/").text
    assert all(words in page for words in ("managedFields", "shop/web", "unnamed callers"))
    assert "Helm release shop/web" in admin_client.get("/removals/callers/").text
    assert "hunter2" not in str(list(Written.objects.values()))
    assert (
        poll(connect(kube, "reader", read_helm_releases=True), "helmreleases").state == "forbidden"
    )


def test_a_deprecated_crd_version_in_use_is_shown_and_does_not_block(
    kube, connect, poll_all, admin_client
):
    schema = {"served": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    versions = [
        {"name": "v2", "storage": True, **schema},
        {"name": "v1", "storage": False, "deprecated": True, **schema},
    ]
    names = {"plural": "widgets", "kind": "Widget"}
    kube.apply(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "widgets.example.com"},
            "spec": {
                "group": "example.com",
                "scope": "Cluster",
                "names": names,
                "versions": versions,
            },
        }
    )
    kube.call("GET", "/apis/example.com/v1/widgets")
    poll_all(connect(kube))
    [row] = assessed(Cluster.objects.all())
    [finding] = deprecated_apis_in_use(row.readiness.evidence)
    assert (str(finding.api), finding.requests) == ("widgets.v1.example.com", 1)
    assert (finding.advice.text, finding.blocking) == ("Use example.com/v2.", False)
    assert "Use example.com/v2." in admin_client.get("/removals/clusters/lab/").text


def test_openshifts_counts_and_gates_are_polled(kube, connect, poll_all, read, readiness):
    for name in ("apirequestcounts", "clusterversions"):
        kube.apply(yaml.safe_load(sample(f"crds/{name}.yaml").read_text()))
    cluster = connect(kube)
    poll_all(cluster)
    assert "ClusterVersion can forbid an upgrade" in readiness(cluster)["why"]

    capacities = Api("csistoragecapacities", "v1beta1", "storage.k8s.io")
    hours = {1: slot({APP: 5}, unnamed=2), 20: slot({APP: 1})}
    gates = {"namespace": kube.namespace("openshift-config-managed"), "name": "admin-gates"}
    kube.apply(
        request_count(capacities, hours, timezone.now()),
        cluster_version("4.12.9", {"type": "Upgradeable", "status": "False", "message": "Not yet"}),
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": gates, "data": {"ack-4.12-x": ""}},
    )
    for _ in range(2):
        assert [name for name, state in poll_all(cluster).items() if state != "ok"] == [
            "helmreleases"
        ]
    item = readiness(cluster, "4.14")
    finding = item["findings"][str(capacities)]
    assert (finding["by_user"], finding["unnamed_requests"]) == ({APP: 6}, 2)
    assert "Upgradeable=False: Not yet" in item["why"]
    assert "Admin gate ack-4.12-x is open" in item["why"]

    dump = kube.request("GET", "/apis/apiserver.openshift.io/v1/apirequestcounts").data
    polled, dumped = (
        set(
            Traffic.objects.filter(cluster=it, source="apirequestcounts").values_list(
                *Usage._fields
            )
        )
        for it in (cluster, read(dump, at=timezone.now().isoformat()))
    )
    assert polled == dumped


def test_request_counts_that_roll_over_their_hours_are_counted_once(
    kube, connect, poll, readiness, monkeypatch
):
    kube.apply(yaml.safe_load(sample("crds/apirequestcounts.yaml").read_text()))
    cluster, made = connect(kube), Counter()
    start = timezone.now().replace(minute=0, second=0, microsecond=0) - 30 * HOUR

    def poll_at(hour, minute):
        with monkeypatch.context() as clock:
            clock.setattr(timezone, "now", lambda: start + timedelta(hours=hour, minutes=minute))
            assert poll(cluster, "apirequestcounts").outcome == "ok"

    def flush(hour, requests):
        """Write the object as the server does: a slot for each hour of the day, reused daily."""
        made[hour] += requests
        slots = {hour - it: slot({APP: count}) for it, count in made.items() if hour - it < 23}
        kube.apply(request_count(FLOWS, slots, start + hour * HOUR))

    # The slots of hours 0 and 1 are used again for hours 24 and 25, with smaller counts.
    for hour, requests in [(0, 9), (1, 8), (12, 5), (23, 1), (24, 2), (25, 3)]:
        flush(hour, requests)
        poll_at(hour, 20)
        flush(hour, 1)
        poll_at(hour + 1, 2)  # The hour has turned, but the server has yet to flush.
    stored = Traffic.objects.filter(user=APP).values_list("first", "requests")
    assert {at // 3600 - hour_of(start): requests for at, requests in stored} == made
    finding = readiness(cluster, "1.26")["findings"][str(FLOWS)]
    assert (finding["by_user"], finding["unnamed_requests"]) == ({APP: made.total()}, 0)
    assert not cluster.gaps.exists()
    flush(55, 1)
    poll_at(55, 20)
    assert cluster.gaps.get().end == start + (55 - 22) * HOUR


def test_a_poll_that_finds_the_same_facts_causes_no_new_judgement(kube, connect, poll, poll_all):
    kube.apply(yaml.safe_load(sample("crds/clusterversions.yaml").read_text()))
    kube.apply(cluster_version("4.12.9"))
    poll_all(cluster := connect(kube))
    assessed_at = cluster.assessments.filter(subject="removals").values_list("assessed_at")
    before = assessed_at.get()
    for name in ("discovery", "clusterversion", "admingates"):
        poll(cluster, name)
    assert assessed_at.get() == before
    refusal = {"type": "Upgradeable", "status": "False", "message": "Not yet"}
    kube.apply(cluster_version("4.12.9", refusal))
    poll(cluster, "clusterversion")
    assert cluster.findings.get(check_name="not-upgradeable").message == "Not yet"


def test_watchkeeper_calls_no_api_in_its_own_table(kube, connect, poll_all):
    poll_all(connect(kube))
    events = kube.audited()
    targets = [
        it.get("objectRef", {}) for it in events if "watchkeeper/" in it.get("userAgent", "")
    ]
    called = {
        Api(it.get("resource"), it.get("apiVersion"), it.get("apiGroup", "")) for it in targets
    }
    assert SCALERS._replace(version="v2") in called
    assert not called & REMOVALS.keys()


@pytest.mark.slow
@pytest.mark.parametrize("version", [OLD, "1.34.3"])
def test_the_table_agrees_with_discovery_and_the_warning_headers(version, own_kube, connect, poll):
    running, checked = minor_of(version), set()
    flags = ["--runtime-config=api/all=true"]
    flags += ["--feature-gates=MutatingAdmissionPolicy=true"] * (version != OLD)
    kube = own_kube(version=version, flags=flags)
    groups = kube.call("GET", "/apis")["groups"]
    for name in (each["groupVersion"] for group in groups for each in group["versions"]):
        for resource in kube.call("GET", f"/apis/{name}")["resources"]:
            api = Api.of(resource["name"], name)
            if "/" in api.resource or "list" not in resource["verbs"]:
                continue
            warning = kube.request("GET", path_to(api)).headers.get("Warning", "")
            said = re.search(r"deprecated in v([\d.]+)\+, unavailable in v([\d.]+)\+", warning)
            removal = REMOVALS[api] if api in REMOVED_APIS else None
            if said:
                assert (removal.deprecated_in, removal.removed_in) == tuple(
                    map(minor_of, said.groups())
                )
            elif removal:
                assert removal.deprecated_in is None or removal.deprecated_in > running, api
            if removal:
                assert (removal.kind, removal.removed_in > running) == (resource["kind"], True)
                checked.add(str(api))
    cluster = connect(kube)
    assert [poll(cluster, name).state for name in ("discovery", "storedobjects")] == ["ok"] * 2
    assert len(checked) > 5
    assert set(Fact.objects.get(name="discovery").value["served"]) == checked


def test_the_role_grants_every_kind_that_is_searched_for_hints():
    [role] = [it for it in yaml.safe_load_all(ROLE.read_text()) if it["kind"] == "ClusterRole"]
    granted = {
        (group, resource)
        for rule in role["rules"]
        for group in rule.get("apiGroups", ())
        for resource in rule["resources"]
    }
    needed = {(api.group, api.resource) for api, it in REMOVALS.items() if it.kind in WRITTEN_KINDS}
    # That group has no version that lasts, so nothing is listed through it.
    assert needed - granted == {("extensions", "ingresses")}
