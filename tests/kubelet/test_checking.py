import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from collectors.formats.releases import Minor
from collectors.kubelet.checker.manifests import check_kubelets
from collectors.kubelet.config.fields import KUBELET, WRAPPER
from collectors.manifests.linting import lint_paths
from collectors.manifests.manifest import Manifest
from tests.kubelet.objects import check, check_text, config, node, plain, pool, verdicts
from tests.lab.programs import sample

TYPED = """\
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  name: tuning
spec:
  machineConfigPoolSelector:
    matchLabels:
      size: large
  kubeletConfig:
    MaxPods: -1
    podsPerCore: "4"
    port: 1
    port: 2
    SystemReserved:
      cpu: 500m
      memory: 1GB
"""


def lint_sample(name):
    return lint_paths([str(sample(f"kubeletconfigs/{name}"))], None).report


def test_all_findings_come_at_once_each_on_its_line_and_as_typed():
    found = sorted((one.line, one.rule, one.field) for one in check_text(TYPED).findings)
    assert found == [
        (10, "key-case", "spec.kubeletConfig.MaxPods"),
        (10, "out-of-range", "spec.kubeletConfig.MaxPods"),
        (11, "wrong-type", "spec.kubeletConfig.podsPerCore"),
        (13, "duplicate-key", "spec.kubeletConfig.port"),
        (14, "key-case", "spec.kubeletConfig.SystemReserved"),
        (16, "reserved-quantity", "spec.kubeletConfig.SystemReserved.memory"),
    ]


def test_a_wrong_type_sets_off_no_rule_that_depends_on_the_field():
    report = check(config("imageGCLowThresholdPercent: '50', imageGCHighThresholdPercent: 60"))
    assert verdicts(report) == ["refused wrong-type imageGCLowThresholdPercent"]


def test_a_message_says_where_a_value_that_was_not_typed_came_from():
    (found,) = check(config("imageGCHighThresholdPercent: 75")).findings
    assert "imageGCLowThresholdPercent (80, from the kubelet's defaults)" in found.message
    (found,) = check(config("maxPods: 0")).findings
    assert "maxPods (250, from OpenShift's template)" in found.message


def test_a_finding_on_a_generated_config_names_its_owner():
    generated = config("maxPods: 0, cpuManagerPolicy: Static")
    generated["metadata"]["ownerReferences"] = [{"kind": "PerformanceProfile", "name": "edge"}]
    (found,) = check(generated).findings
    assert (found.rule, found.owner) == ("manager-policy", "PerformanceProfile/edge")
    assert found.as_item()["message"].endswith("so edit PerformanceProfile/edge.")


def test_the_zeros_that_go_writes_give_no_finding_even_without_an_owner():
    zeros = (
        "syncFrequency: 0s, fileCheckFrequency: 0s, httpCheckFrequency: 0s, imageMinimumGCAge: 0s"
    )
    assert verdicts(check(plain(zeros))) == []


@pytest.mark.parametrize(
    ("api_version", "kind", "verdict"),
    [
        ("karpenter.example/v1", "KubeletConfig", "ignored other-api-group apiVersion"),
        ("v1alpha1", "KubeletConfig", "ignored other-api-group apiVersion"),
        ("machineconfiguration.openshift.io/v2", "KubeletConfig", "refused wrong-api apiVersion"),
        ("machineconfig.openshift.io/v1", "KubeletConfig", "refused wrong-api apiVersion"),
        ("kubelet.config.k8s.io/v1beta1", "KubeletConfig", "refused wrong-api apiVersion"),
        ("machineconfiguration.openshift.io/v1", "kubeletconfig", "refused wrong-api kind"),
        ("machineconfiguration.openshift.io/v1", "KubletConfig", "refused wrong-api kind"),
        ("machineconfiguration.openshift.io/v1", "MachineConfig", "refused wrong-api kind"),
    ],
)
def test_a_look_alike_never_passes_in_silence(api_version, kind, verdict):
    assert verdicts(check(config("port: 1") | {"apiVersion": api_version, "kind": kind})) == [
        verdict
    ]


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [
        ("kubeproxy.config.k8s.io/v1alpha1", "KubeProxyConfiguration"),
        ("kubescheduler.config.k8s.io/v1", "KubeSchedulerConfiguration"),
        ("kubelet.config.k8s.io/v1", "CredentialProviderConfig"),
        ("machineconfiguration.openshift.io/v1", "MachineConfig"),
        ("machineconfiguration.openshift.io/v1", "ControllerConfig"),
        ("bootstrap.cluster.x-k8s.io/v1beta1", "KubeadmConfig"),
    ],
)
def test_the_configuration_of_another_component_is_left_alone(api_version, kind):
    assert verdicts(check({"apiVersion": api_version, "kind": kind})) == []


def test_a_misplaced_log_level_is_ignored_although_the_status_says_success():
    report = lint_sample("insights-live-misplaced-loglevel.json")
    assert verdicts(report) == ["ignored misplaced-field logLevel"]


def test_reserved_memory_that_does_not_add_up_stops_the_kubelet():
    findings = lint_sample("numa-reserved-memory-mismatch.yaml").findings
    (error,) = [found for found in findings if found.severity == "error"]
    assert (error.effect, error.line) == ("breaks-node", 18)
    assert "adds up to 100Mi, and must be exactly 1124Mi" in error.message


def test_a_misnamed_selector_and_a_mapping_for_a_list_are_refused():
    report = lint_sample("osd-2019-before-fix.yaml")
    assert sorted(verdicts(report)) == [
        "ignored unknown-field spec.machineConfigSelector",
        "refused empty-selector spec.machineConfigPoolSelector",
        "refused wrong-type EnforceNodeAllocatable",
        "risky key-case EnforceNodeAllocatable",
    ]
    assert "Did you mean machineConfigPoolSelector?" in [found.fix for found in report.findings]


@pytest.mark.parametrize("name", ["nto-must-gather-live.yaml", "numa-static-memory.yaml"])
def test_real_configs_that_lose_disk_eviction_get_only_that_warning(name):
    (found,) = lint_sample(name).findings
    assert (found.effect, "Disk eviction is lost" in found.message) == ("risky", True)


@pytest.mark.parametrize(
    "name",
    [
        "f5-cpu-topology.yaml",
        "mco-design-doc-1.yaml",
        "mco-example-max-pods.yaml",
        "nto-rendered-default.yaml",
        "osd-autosizing.yaml",
        "osd-no-debug-workers.yaml",
        "pool-insights-worker.json",
        "pool-nto-worker-cnf.yaml",
        "telco-control-plane-reserved.yaml",
    ],
)
def test_real_working_configs_get_no_finding(name):
    assert lint_sample(name).findings == []


KEYS = st.sampled_from(
    sorted({name.rpartition(".")[2] for name in (*KUBELET, *WRAPPER)} | {"memory", "cpu", "name"})
)
WORDS = ["", "0", "1Gi", "5%", "1e999", "Static", "static", "0-9", "-1s", "In", "memory.available"]
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-9, 9) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.dictionaries(KEYS, JUNK, max_size=6), JUNK, st.integers(13, 38))
def test_any_shape_of_object_gets_findings_and_never_a_crash(fields, junk, minor):
    bodies = [
        config(kubeletConfig=fields),
        config(name="outer") | {"spec": fields, "status": junk},
        config(name="other", machineConfigPoolSelector=junk) | {"metadata": junk},
        fields | plain(""),
        pool(),
        pool("odd") | {"spec": fields, "status": junk},
        node(),
        node("odd") | {"status": {"capacity": junk}},
    ]
    report = check_kubelets([Manifest(body) for body in bodies], Minor(1, minor))
    assert all(found.message and found.fix for found in report.findings)
