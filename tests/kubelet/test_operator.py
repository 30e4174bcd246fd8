"""What OpenShift's API server and machine-config operator do, by release and by pool."""

import pytest

from collectors.formats.releases import parse_release
from collectors.kubelet.checker.manifests import layout_of
from tests.kubelet.objects import (
    as_text,
    check,
    check_text,
    config,
    manifests,
    pool,
    pool_label,
    pool_with,
    refused_by_the_operator,
    unchecked,
    verdicts,
)

ENFORCE, CPUS = "enforceNodeAllocatable", "reservedSystemCPUs: '0'"
STATIC_MEMORY = "memoryManagerPolicy: Static, reservedMemory: [{limits: {memory: 2Gi}}]"
DISABLED = "50-worker-auto-sizing-disabled"


def settings_on(name, *objects, release):
    states = layout_of(manifests(*objects), parse_release(release)).states
    return next(state.settings for state in states if state.pool.name == name)


@pytest.mark.parametrize(
    ("release", "on", "settings", "rules"),
    [
        ("4.22", "master", f"{ENFORCE}: [pods, system-reserved]", "enforcement-cgroups"),
        ("4.22", "arbiter", f"{ENFORCE}: [pods, system-reserved]", "enforcement-cgroups"),
        ("4.22", "infra", f"{ENFORCE}: [pods, system-reserved]", ""),
        ("4.22", "master", "systemCgroups: /x", ""),
        ("4.22", "master", "systemReservedCgroup: /x", "cgroup-mismatch"),
        ("4.22", "master", CPUS, ""),
        ("4.22", "worker", f"{CPUS}, {ENFORCE}: [pods, kube-reserved]", "enforcement-cgroups"),
        ("4.22", "worker", f"{CPUS}, {ENFORCE}: [none]", "enforcement-list"),
        ("4.22", "worker", f"{CPUS}, {ENFORCE}: [system-reserved]", "overridden"),
        ("4.22", "worker", f"{CPUS}, {ENFORCE}: [pods]", ""),
        ("4.22", "worker", f"{ENFORCE}: [pods], systemCgroups: /x", ""),
        ("4.22", "worker", f"{ENFORCE}: [pods], systemReservedCgroup: ''", ""),
        ("4.22", "worker", f"{ENFORCE}: [pods], systemReservedCgroup: /x", "cgroup-mismatch"),
        ("4.22", "worker", f"{ENFORCE}: [system-reserved], systemCgroups: /x", "cgroup-mismatch"),
        ("4.7", "worker", "systemReserved: {pid: '1000'}", ""),
        ("4.8", "worker", "systemReserved: {pid: '1000'}", "overridden"),
        ("4.22", "worker", "systemReserved: {memroy: 1Gi}", "overridden"),
        ("4.23", "worker", "systemReserved: {pid: '1000'}", ""),
        ("4.23", "worker", "systemReserved: {memroy: 1Gi}", "reserved-resource"),
        ("4.22", "master", "staticPodPath: ''", "zero-ignored"),
        ("4.23", "master", "staticPodPath: ''", "forbidden-field"),
        ("5.0", "arbiter", "staticPodPath: ''", "forbidden-field"),
        ("4.23", "control", "staticPodPath: ''", "forbidden-field"),
        ("4.23", "worker", "staticPodPath: ''", "zero-ignored"),
    ],
)
def test_the_verdict_follows_the_pool(release, on, settings, rules):
    control = pool("control", nodeSelector={"matchLabels": {"node-role.kubernetes.io/master": ""}})
    pools = *map(pool, ("master", "arbiter", "worker", "infra")), control
    findings = check(config(settings, on=on), *pools, release=release).findings
    assert " ".join(found.rule for found in findings) == rules


def test_the_control_plane_has_a_template_of_its_own():
    master, worker = (settings_on(name, pool(), release="4.22") for name in ("master", "worker"))
    assert (master["failSwapOn"], master[ENFORCE]) == (True, ["pods"])
    assert (worker["failSwapOn"], worker[ENFORCE][1]) == (False, "system-reserved-compressible")


@pytest.mark.parametrize(("release", "kept"), [("4.22", None), ("4.23", "1000")])
def test_a_reserved_pid_reaches_the_kubelet_only_once_no_flag_replaces_it(release, kept):
    settings = settings_on("worker", config("systemReserved: {pid: '1000'}"), release=release)
    assert settings["systemReserved"].get("pid") == kept


@pytest.mark.parametrize(
    ("its_pool", "shown"),
    [
        (pool_with(), "true"),
        (pool_with(DISABLED), "false"),
        (pool_with(DISABLED, name="infra"), "false"),
        (pool_with(name="arbiter"), "false"),
        (pool(), "unknown"),
    ],
)
def test_auto_sizing_is_the_default_only_where_nothing_disables_it(its_pool, shown):
    name = its_pool["metadata"]["name"]
    assert settings_on(name, its_pool, release="4.21").text("autoSizingReserved") == shown
    report = check(config(STATIC_MEMORY, on=name), its_pool, release="4.21")
    if shown == "false":
        assert [found.fix for found in report.findings] == ["Make it add up to 1124Mi."]
    else:
        assert (verdicts(report), unchecked(report)) == ([], ["reserved-memory-total"])


def test_a_config_can_switch_auto_sizing_on_again():
    objects = config(autoSizingReserved=True), pool_with(DISABLED)
    assert settings_on("worker", *objects, release="4.21").is_auto_sized is True


@pytest.mark.parametrize(
    ("others", "verdict"),
    [({}, "refused empty-selector"), (pool_label("worker"), "ignored valueless-label")],
)
def test_a_selectors_label_with_no_value_is_dropped(others, verdict):
    text = as_text(config(machineConfigPoolSelector={"matchLabels": {"big": None, **others}}))
    report = check_text(text.replace("big: null", "big:"))
    assert verdicts(report) == [f"{verdict} spec.machineConfigPoolSelector.matchLabels.big"]
    assert text.splitlines()[report.findings[0].line - 1].strip() == "big: null"


@pytest.mark.parametrize(
    ("metadata", "fix"),
    [
        ({}, "Add metadata.name."),
        ({"name": "Max_Pods"}, "Write max-pods."),
        ({"name": 5}, "Put it in quotes."),
    ],
)
def test_a_bad_name_is_refused_with_a_good_one(metadata, fix):
    (found,) = check(config() | {"metadata": metadata}).findings
    assert (found.effect, found.rule, found.fix) == ("refused", "invalid-name", fix)


def test_a_refusal_in_a_files_status_is_an_error_that_says_it_may_be_old():
    (found,) = check(refused_by_the_operator(config())).findings
    assert (found.rule, "remove the old status" in found.fix) == ("operator-refused", True)
