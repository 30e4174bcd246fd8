"""A hub and a managed cluster on two real servers, with nginx in place of the hub's proxy."""

import json
import subprocess
from contextlib import closing
from io import StringIO

import pytest
import yaml
from django.core.management import call_command
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.hubs.configuring import DiscoverySettings, configure
from tests.hubs.conftest import DEPLOY
from tests.hubs.objects import managed_cluster, token_secret
from tests.lab.cluster_proxy import ClusterProxy
from tests.lab.crds import loose_crd
from tests.lab.kubernetes import ADMIN_TOKEN
from tests.lab.processes import free_port, wait_for
from tests.lab.programs import program
from tests.policies.test_polling import install


def shipped(name):
    return list(yaml.safe_load_all((DEPLOY / name).read_text()))


@pytest.fixture
def proxy(kube, tmp_path):
    with closing(ClusterProxy(tmp_path / "proxy", kube)) as proxy:
        yield proxy


def test_clusters_are_polled_through_the_proxy_and_each_fault_is_one_finding(
    transactional_db, kube, old_kube, hub, proxy, poll, clusters, findings
):
    def poll_fleet():
        """Poll as a worker would: a cluster that fails or recovers has its hub asked again."""
        states = [poll(it, "version").state for it in Cluster.objects.filter(access="proxy")]
        return [*states, poll(hub, "hubproxy").state]

    proxy.route(east=old_kube, west=old_kube)
    through = DiscoverySettings("", proxy.url, proxy.ca_file.read_text(), "", "watchkeeper")
    configure(hub, through)
    token = old_kube.reader_token
    # A ManagedCluster's own URL is never used. A token that went there would be refused.
    kube.apply(*(managed_cluster(name, url=kube.url) for name in ("east", "west", "tokenless")))
    kube.apply(*(token_secret(kube.namespace(it), token) for it in ("east", "west", "stranger")))
    kube.apply(token_secret(kube.namespace("tokenless"), "of-something-else", labels={}))
    poll(hub, "hubclusters")
    assert "deploy/hub/rbac-tokens.yaml" in poll(hub, "hubproxy").error
    assert findings() == [("hub", "forbidden")]

    kube.apply(*shipped("hub/rbac-tokens.yaml"))
    wait_for(lambda: poll(hub, "hubproxy").state == "ok")
    assert kube.request("GET", "/api/v1/secrets", token=kube.reader_token).status == 403
    call_command("poll", "--cluster", "east", stdout=StringIO())
    east = clusters()["east"]
    assert {source["state"] for source in east["sources"]} == {"ok", "not_installed"}
    assert (east["kubernetes_version"][:5], east["openshift_version"]) == ("v1.25", None)
    assert not clusters()["tokenless"]["connected"]
    assert token not in str(list(Cluster.objects.values_list()))

    # The token that is stored expires just before the hub's new one is read.
    kube.apply(token_secret("east", "expired"))
    poll(hub, "hubproxy")
    kube.apply(
        token_secret("east", rotated := old_kube.account_token("watchkeeper", "watchkeeper"))
    )
    assert poll(Cluster.objects.get(name="east"), "version").state == "unauthorized"
    assert (findings(), hub.sources.get(name="hubproxy").is_busy) == ([], True)
    poll(hub, "hubproxy")
    assert (findings(), poll_fleet()) == ([], ["ok"] * 3)
    assert proxy.tokens_by_cluster() == {"east": {token, "expired", rotated}, "west": {token}}

    proxy.route(west=old_kube)
    assert poll_fleet() == ["unreachable", "ok", "ok"]
    assert findings() == [("east", "unreachable")]
    proxy.route(east=old_kube, west=old_kube)
    assert (poll_fleet(), findings()) == (["ok"] * 3, [])

    # The proxy's route is gone, or its URL leads to a sign-in page or another site.
    for answer in "return 404", "return 302 /login", "default_type text/html; return 200 '<html>'":
        proxy.route(answer)
        assert poll_fleet() == ["unreachable", "unreachable", "error"]
        assert findings() == [("hub", "error")]
    proxy.close()
    assert poll_fleet() == ["unreachable", "unreachable", "error"]
    assert findings() == [("hub", "error")]
    # The proxy is back, and the hub sees that while the clusters still wait out their back-off.
    proxy.route(east=old_kube, west=old_kube)
    assert (poll(hub, "hubproxy").state, findings()) == ("ok", [])
    assert Cluster.objects.get(name="west").sources.get(name="version").due_at <= timezone.now()

    proxy.close()
    Cluster.objects.filter(name="hub").update(url=f"https://127.0.0.1:{free_port()}")
    assert poll_fleet() == ["unreachable"] * 3
    assert {cluster for cluster, _ in findings()} == {"hub"}

    # While the hub can't be read, no token follows the proxy to a new address.
    configure(hub, through._replace(proxy=f"https://127.0.0.1:{free_port()}"))
    assert not Cluster.objects.filter(hub=hub).exclude(sealed_secrets="").exists()
    configure(hub, DiscoverySettings())
    assert [item["connected"] for item in clusters(hub="hub").values()] == [False] * 3


def test_the_shipped_policy_gives_each_cluster_the_account_and_the_role(kube, tmp_path):
    """Helm has the same template language and `lookup` as the policy controller."""
    for name in "managedclusters", "managedserviceaccounts", "policies", "configurationpolicies":
        install(kube, name)
    kube.apply(loose_crd("rbac.open-cluster-management.io/v1alpha1", "ClusterPermission"))
    kube.apply(managed_cluster(kube.namespace("east")), managed_cluster("local-cluster"))
    policy, *_ = shipped("hub/policy.yaml")
    inner = policy["spec"]["policy-templates"][0]["objectDefinition"]

    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: policy, version: 1.0.0}")
    raw = inner["spec"]["object-templates-raw"]
    holder = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: holder}\ntemplates:"
    (tmp_path / "templates" / "raw.yaml").write_text(f"{holder}\n{raw}")
    config = f"--kubeconfig={kube.kubeconfig(ADMIN_TOKEN, 'admin')}"
    helm = [program("kubernetes-helm", "helm"), "template", tmp_path, "--dry-run=server", config]
    rendered = subprocess.check_output(
        [*helm, "--disable-openapi-validation"], env={"HOME": tmp_path}
    )
    account, permission = (it["objectDefinition"] for it in yaml.safe_load(rendered)["templates"])

    inner = {**inner, "metadata": {**inner["metadata"], "namespace": "watchkeeper"}}
    for item in policy, inner, account, permission:
        kube.call("POST", f"{kube.path_of(item).rpartition('/')[0]}?fieldValidation=Strict", item)
    (role,) = (item for item in shipped("rbac.yaml") if item["kind"] == "ClusterRole")
    assert permission["spec"]["clusterRole"]["rules"] == role["rules"]
    assert "secrets" not in json.dumps(role["rules"])
    (readable,) = shipped("hub/rbac-tokens.yaml")[0]["rules"][0]["resourceNames"]
    assert account["metadata"] == {"name": readable, "namespace": "east"}
    assert permission["spec"]["clusterRoleBinding"]["subject"]["name"] == readable
