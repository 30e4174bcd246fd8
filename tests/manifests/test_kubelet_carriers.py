"""Kubelet settings that are kept in something other than a KubeletConfig."""

import json

import pytest
import yaml

from tests.kubelet.objects import as_text, config, node, plain, pool, pool_label
from tests.manifests.objects import Block, block, config_map, configuration_policy, profile, thing

MIME = """\
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="//"

--//
Content-Type: text/x-shellscript

echo: [
--//
Content-Type: application/node.eks.aws

{}
--//--
"""


def eksctl(settings):
    group = {"name": "a", "kubeletExtraConfig": yaml.safe_load(settings)}
    return thing("eksctl.io/v1alpha5", "ClusterConfig", nodeGroups=[group])


def nodeadm(settings):
    spec = {"kubelet": {"config": yaml.safe_load(settings)}}
    return {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": spec}


def karpenter(settings="{}", **spec):
    spec["kubelet"] = yaml.safe_load(settings)
    return thing("karpenter.k8s.aws/v1", "EC2NodeClass", spec=spec)


NUMA = {"policy": "single-numa-node"}
MEMORY = [{"numaNode": 0, "limits": {"memory": "1100Mi"}}]


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        (profile(), []),
        (profile({"systemReserved": {"memory": "11Gi"}}, **NUMA), []),
        (profile({"evictionHard": {"memory.available": "1Gi"}}), []),
        (profile({"cpuManagerPolicyOptions": {"full-pcpus-only": "true"}}), []),
        (profile({"reservedMemory": MEMORY}, **NUMA), []),
        (
            profile({"reservedMemory": MEMORY, "kubeReserved": {"memory": "1Gi"}}, **NUMA),
            ["reserved-memory-total"],
        ),
        (profile({"cpuManagerPolicy": "Static"}), ["overridden"]),
        (profile({"clusterDomain": "a"}), ["forbidden-field"]),
        (profile({"maxPods": "500"}), ["wrong-type"]),
        (profile("maxPods: 500"), ["not-json"]),
        (profile("[1]"), ["not-json"]),
        (profile(reserved="3-0"), ["cpu-set"]),
        (profile(policy="single-numa"), ["unknown-value"]),
        (config_map(profile({"maxPods": -1}), key="tuning"), ["out-of-range"]),
        (configuration_policy(profile('{"maxPods": {{hub .Pods hub}}}', "{{ .CPUs }}")), []),
        (eksctl("{cpuManagerPolicy: static, evictionHard: {memory.available: 200Mi}}"), []),
        (eksctl("evictionSoft: {memory.available: 1Gi}"), ["soft-without-grace"]),
        (eksctl("clusterDomain: a"), ["forbidden-field"]),
        (eksctl("[maxPods]"), ["wrong-type"]),
        (nodeadm("{clusterDomain: a, enforceNodeAllocatable: [pods, kube-reserved]}"), []),
        (nodeadm("kubeReserved: {memory: 1GB}"), ["reserved-quantity"]),
        (karpenter("{maxPods: 110, clusterDNS: [10.0.1.100], kubeReserved: {cpu: 200m}}"), []),
        (karpenter("systemReserved: {memory: 1GB}"), ["reserved-quantity"]),
        (karpenter("imageGCHighThresholdPercent: 70"), ["image-gc-thresholds"]),
        (config_map(plain("maxPods: -1"), key="kubelet"), ["out-of-range"]),
    ],
)
def test_settings_are_judged_as_their_tool_merges_them(check, body, rules):
    assert check(body).rules == rules


def test_a_profile_is_held_against_the_nodes_that_it_selects(check):
    (item,) = check(profile(reserved="0,64"), node(cpu="8"), node("b", cpu="2", roles=["a"])).items
    assert (item["rule"], item["field"]) == ("missing-cpu", "spec.cpu.reserved")


@pytest.mark.parametrize("form", ["{}", MIME])
def test_a_node_config_is_found_in_user_data(check, form):
    spec = {"userData": Block(form.format(block(nodeadm("maxPods: -1"))))}
    text = as_text(thing("karpenter.k8s.aws/v1", "EC2NodeClass", spec=spec))
    (item,) = check(text).items
    assert text.splitlines()[item["line"] - 1].strip() == "maxPods: -1"


def test_a_selector_that_no_pool_can_meet_is_found_with_or_without_pools(check):
    both = config(machineConfigPoolSelector={"matchLabels": pool_label("a") | pool_label("worker")})
    terms = [{"key": "role", "operator": "In", "values": [each]} for each in "ab"]
    clashing = config(machineConfigPoolSelector={"matchExpressions": terms})
    assert check(both).rules == check(clashing).rules == ["impossible-selector"]
    (item,) = check(both, pool()).items
    assert (item["rule"], item["message"].endswith("for each pool.")) == ("no-pool", True)
    labelled = pool("a")
    labelled["metadata"]["labels"] |= pool_label("worker")
    assert check(both, labelled).rules == []


def test_another_pools_label_is_suggested_only_for_a_typo(check):
    for name, is_suggested in ("gpu", False), ("wroker", True):
        (item,) = check(config(on=name), pool()).items
        assert ("Did you mean" in item["message"]) == is_suggested


def test_what_karpenters_crd_refuses_never_reaches_a_node(check):
    (item,) = check(karpenter("evictionSoft: {memory.available: 1Gi}")).items
    assert (item["rule"], item["effect"]) == ("soft-without-grace", "refused")


HEREDOC = f"cat > node.yaml <<END\n{block(nodeadm('maxPods: 9'))}END\n"
FLAGS = "/etc/eks/bootstrap.sh a --kubelet-extra-args '--max-pods=20'"


@pytest.mark.parametrize(
    ("text", "rules", "is_listed"),
    [
        (f"#!/bin/bash\n{HEREDOC}", [], True),
        (HEREDOC, [], True),
        (FLAGS, [], True),
        ("sed -i s/85/70/ /etc/kubernetes/kubelet/kubelet-config.json", [], True),
        ("[settings.kubernetes]\nimage-gc-high-threshold-percent = 70", [], True),
        ("yum install -y htop && systemctl restart kubelet", [], False),
        (block(nodeadm("maxPods: -1")), ["out-of-range"], False),
        (json.dumps(nodeadm("maxPods: -1")), ["out-of-range"], False),
        (MIME.replace("echo", FLAGS).format(block(nodeadm("port: -1"))), ["out-of-range"], True),
    ],
)
def test_user_data_that_sets_the_kubelet_is_judged_or_listed(check, text, rules, is_listed):
    groups = {
        "nodeGroups": [{"overrideBootstrapCommand": Block(text)}],
        "managedNodeGroups": [{"preBootstrapCommands": ["date", Block(text)]}],
    }
    cluster = thing("eksctl.io/v1alpha5", "ClusterConfig", **groups)
    run = check(cluster, karpenter(userData=Block(text)))
    assert (run.code, run.rules) == (3 * bool(rules), rules * 3)
    assert run.err.count("[script]") == 3 * is_listed


@pytest.mark.parametrize("pods", ['{{hub fromConfigMap "" "a" "b" hub}}', '"{{ .N }}"', "${N:=9}"])
def test_a_template_in_a_profiles_annotation_hides_only_its_own_field(check, pods):
    annotation = f'{{"maxPods": {pods}, "systemReserved": {{"memory": "9GB"}}}}'
    run = check(configuration_policy(profile(annotation)))
    assert (run.rules, "experimental.maxPods." in run.err) == (["reserved-quantity"], True)


def test_an_annotation_whose_keys_a_template_chooses_is_not_checked(check):
    annotation = '{ {{ if .Big }}"maxPods": -1{{ end }} }'
    run = check(configuration_policy(profile(annotation)))
    assert (run.rules, "kubeletconfig.experimental.\n" in run.err) == ([], True)


@pytest.mark.parametrize("variable", ["${PODS}", "${PODS:=250}"])
def test_a_variable_that_flux_fills_in_is_not_checked(check, variable):
    body = config(f"maxPods: '{variable}', podPidsLimit: many", name="pods-${SITE}", on="${POOL}")
    for each in body, config_map(body), profile(f'{{"maxPods": {variable}, "podPidsLimit": "a"}}'):
        run = check(each)
        assert (run.rules, ".maxPods.\n" in run.err) == (["wrong-type"], True)
    literal = config(f"maxPods: '{variable}'")
    literal["metadata"]["labels"] = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
    assert check(literal).rules == ["unrendered-template"]
    assert check(config("maxPods: '{{ .Pods }}'")).rules == ["unrendered-template"]
