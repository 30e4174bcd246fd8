"""One case for each rule that the real kubelet can't confirm, and for its nearest harmless twin."""

from pathlib import Path

import pytest
import yaml

from tests.kubelet.objects import check, config, plain, unchecked, verdicts

STATIC = "cpuManagerPolicy: static"
MEMORY = "memoryManagerPolicy: Static, reservedMemory: [{numaNode: 0, limits: {memory: 1124Mi}}]"
DISKS = "nodefs.available: 10%, nodefs.inodesFree: 5%, imagefs.available: 15%"

BY_EFFECT = yaml.safe_load(Path(__file__).with_name("faults.yaml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("settings", "verdict", "fix"),
    [(s, f"{effect} {v}", fix) for effect, cases in BY_EFFECT.items() for s, v, fix in cases],
)
def test_a_fault_gets_one_finding_that_says_what_to_write(settings, verdict, fix):
    report = check(config(kubeletConfig=settings))
    assert verdicts(report) == [verdict]
    assert fix in report.findings[0].fix


@pytest.mark.parametrize(
    "settings",
    [
        "",
        MEMORY,
        f"{STATIC}, cpuManagerPolicyOptions: {{full-pcpus-only: 'true'}}",
        "evictionSoft: {memory.available: 5%}, evictionSoftGracePeriod: {memory.available: 1m}",
        f"evictionHard: {{memory.available: 500Mi, {DISKS}}}",
        "evictionMinimumReclaim: {memory.available: 0Mi}",
        "systemReserved: {cpu: 500m, memory: 1.5Gi}, kubeReserved: {pid: '1000'}",
        "allowedUnsafeSysctls: ['kernel.msg*', net.core.somaxconn, net/ipv4/ip_forward]",
        "allowedUnsafeSysctls: ['kernel.sem*', 'kernel.shm*', kernel.shm_rmid_forced]",
        "eventRecordQPS: 0, registryPullQPS: 0, protectKernelDefaults: false",
        "serializeImagePulls: false, maxParallelImagePulls: 5",
        "clusterDNS: [], featureGates: {}, maxPods: null",
    ],
)
def test_a_sound_config_gets_no_finding(settings):
    assert verdicts(check(config(settings))) == []


@pytest.mark.parametrize(
    ("settings", "by_release"),
    [
        ("failSwapOn: false", {"4.19": "", "4.20": "forbidden-next", "4.21": "forbidden-field"}),
        ("runtimeRequestTimeout: 5m", {"4.10": "forbidden-field", "4.11": ""}),
        ("kubeReserved: {cpu: 1}", {"4.19": "wrong-type", "4.20": ""}),
        ("podPidsLimit: 0", {"4.10": "", "4.11": "zero-ignored"}),
        ("enableSystemLogHandler: false", {"4.13": "", "4.14": "log-query"}),
        ("cpuCFSQuotaPeriod: 50ms", {"4.22": "needs-gate", "4.23": ""}),
        ("imageMaximumGCAge: 1h", {"4.15": "field-too-new", "4.16": "needs-gate", "4.17": ""}),
        ("logging: {sanitization: true}", {"4.9": "", "4.10": "dropped-next"}),
        (
            "cgroupsPerQOS: false, enforceNodeAllocatable: [none]",
            {"4.17": "enforcement-cgroups", "4.18": ""},
        ),
        (
            "topologyManagerPolicy: restricted, "
            "topologyManagerPolicyOptions: {prefer-closest-numa-nodes: 'true'}",
            {"4.14": "topology-option", "4.15": ""},
        ),
        (
            f"{STATIC}, cpuManagerPolicyOptions: {{strict-cpu-reservation: 'true'}}",
            {"4.18": "cpu-manager-option", "4.19": "cpu-manager-option", "4.20": ""},
        ),
        ("systemCgroups: /other.slice", {"4.21": "", "4.22": "cgroup-mismatch"}),
        ("reservedSystemCPUs: '0-1'", {"4.21": "", "4.22": ""}),
        (
            "reservedSystemCPUs: '0', systemReservedCgroup: /system.slice",
            {"4.21": "reserved-cpus-with-cgroup", "4.22": "overridden"},
        ),
        (
            "evictionHard: {memory.available: 1Gi}, mergeDefaultEvictionSettings: true",
            {"4.19": "field-too-new partial-eviction", "4.20": ""},
        ),
    ],
)
def test_the_verdict_follows_the_release(settings, by_release):
    for release, rules in by_release.items():
        findings = check(config(settings), release=release).findings
        assert " ".join(found.rule for found in findings) == rules, release


@pytest.mark.parametrize(
    ("spec", "verdict"),
    [
        ({"logLevel": 11}, "refused log-level spec.logLevel"),
        ({"logLevel": "2"}, "refused wrong-type spec.logLevel"),
        ({"maxPods": 500}, "ignored misplaced-field spec.maxPods"),
        ({"AutoSizingReserved": True}, "ignored unknown-field spec.AutoSizingReserved"),
        ({"kubeletConfig": ["maxPods"]}, "refused wrong-type spec.kubeletConfig"),
        (
            {"autoSizingReserved": True, "kubeletConfig": {"systemReserved": {"cpu": "1"}}},
            "refused auto-sizing-conflict systemReserved",
        ),
        (
            {"tlsSecurityProfile": {"type": "modern"}},
            "refused tls-profile spec.tlsSecurityProfile.type",
        ),
    ],
)
def test_the_fields_around_the_kubelets_own_are_checked_too(spec, verdict):
    assert verdicts(check(config(**spec))) == [verdict]


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ("maxpods: -1", ["ignored unknown-field maxpods"]),
        ("maxPods: '5'", ["breaks-node wrong-type maxPods"]),
        ("clusterDNS: [10.0.0.10], failSwapOn: false, podPidsLimit: 0", []),
        (STATIC, ["breaks-node static-without-reservation cpuManagerPolicy"]),
        (
            f"{STATIC}, reservedSystemCPUs: '0', cpuManagerPolicyOptions: {{full-pcpus-only: t}}, "
            "featureGates: {CPUManagerPolicyBetaOptions: false}",
            ["breaks-node cpu-manager-option cpuManagerPolicyOptions.full-pcpus-only"],
        ),
        ("evictionHard: {}", ["risky partial-eviction evictionHard"]),
        ("featureGates: {CPUManager: true}", ["risky dropped-next featureGates.CPUManager"]),
        (
            f"{STATIC}, reservedSystemCPUs: '0', featureGates: {{AllAlpha: true}}, "
            "cpuManagerPolicyOptions: {distribute-cpus-across-cores: t, full-pcpus-only: t}",
            ["breaks-node cpu-option-clash cpuManagerPolicyOptions.distribute-cpus-across-cores"],
        ),
    ],
)
def test_a_plain_configuration_is_read_by_the_kubelets_own_rules(settings, wanted):
    assert verdicts(check(plain(settings), release="1.32")) == wanted


@pytest.mark.parametrize(
    ("settings", "release", "rule"),
    [
        ("singleProcessOOMKill: false", "4.19", "cgroup-version"),
        ("kubeReserved: {memory: 1Gi}", "4.18", "over-capacity"),
        ("reservedSystemCPUs: '0-3'", "4.18", "missing-cpu"),
        (MEMORY.replace("numaNode: 0", "numaNode: 1"), "4.18", "numa-node"),
        (MEMORY, "4.21", "reserved-memory-total"),
        (
            f"{STATIC}, cpuManagerPolicyOptions: {{prefer-align-cpus-by-uncorecache: 'true'}}",
            "4.19",
            "cpu-manager-option",
        ),
        ("maxPods: 300", "1.40", "newer-release"),
    ],
)
def test_what_cannot_be_decided_is_listed_as_not_checked(settings, release, rule):
    report = check(config(settings), release=release)
    assert (verdicts(report), set(unchecked(report))) == ([], {rule, "no-pool"})


def test_a_number_that_needs_quotes_is_also_judged_as_if_it_had_them():
    assert verdicts(check(config("evictionSoftGracePeriod: {memory.available: 90}"))) == [
        "refused wrong-type evictionSoftGracePeriod.memory.available",
        "breaks-node grace-period evictionSoftGracePeriod.memory.available",
    ]


def test_a_gate_is_not_called_unknown_in_a_release_whose_gates_are_not_known():
    report = check(plain("featureGates: {BrandNew: true}"), release="1.36")
    assert (verdicts(report), unchecked(report)) == ([], ["unknown-gate"])
