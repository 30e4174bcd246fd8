"""Kubelet settings that are kept in something other than a KubeletConfig."""

import json

import pytest
import yaml

from tests.kubelet.objects import as_text, config, node, plain, pool, pool_label
from tests.manifests.objects import Block, block, config_map, configuration_policy, thing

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


def profile(annotation=None, reserved="0-3", policy="best-effort"):
    spec = {"cpu": {"reserved": reserved}, "numa": {"topologyPolicy": policy}}
    spec["nodeSelector"] = {"node-role.kubernetes.io/worker": ""}
    body = thing("performance.openshift.io/v2", "PerformanceProfile", spec=spec)
    if annotation is not None:
        text = annotation if isinstance(annotation, str) else json.dumps(annotation)
        body["metadata"]["annotations"] = {"kubeletconfig.experimental": text}
    return body


def eksctl(settings):
    group = {"name": "a", "kubeletExtraConfig": yaml.safe_load(settings)}
    return thing("eksctl.io/v1alpha5", "ClusterConfig", nodeGroups=[group])


def nodeadm(settings):
    spec = {"kubelet": {"config": yaml.safe_load(settings)}}
    return {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": spec}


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


def test_a_node_config_that_a_script_writes_is_not_checked(check):
    script = f"#!/bin/bash\ncat > node.yaml <<END\n{block(nodeadm('maxPods: 9'))}END\n"
    run = check(thing("karpenter.k8s.aws/v1", "EC2NodeClass", spec={"userData": Block(script)}))
    assert (run.code, "[script]" in run.err) == (0, True)
