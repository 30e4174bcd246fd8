import pytest

from collectors.formats.releases import parse_release
from collectors.kubelet.checker.clusters import layout_of
from collectors.kubelet.checker.manifests import check_kubelets
from collectors.kubelet.config.settings import Origin
from collectors.kubelet.pools.pool_state import Loss
from collectors.manifests.manifest import Manifest
from tests.kubelet.objects import check, config, manifests, node, pool, unchecked, verdicts

SELECTOR = "spec.machineConfigPoolSelector"
HIDDEN = "ignored hidden-config spec.kubeletConfig"


def state_of(name, *objects, release="4.18"):
    layout = layout_of(manifests(*objects), parse_release(release))
    return next(state for state in layout.states if state.pool.name == name)


def test_a_selector_that_matches_no_pool_is_refused_with_the_label_that_was_meant():
    report = check(config(on="workers"), pool())
    assert verdicts(report) == [f"refused no-pool {SELECTOR}"]
    assert "openshift.io/worker=?" in report.findings[0].fix


@pytest.mark.parametrize("others", [[], [pool("infra")]])
def test_without_the_clusters_pools_the_selector_is_not_checked(others):
    report = check(config(on="gpu"), *others)
    assert (verdicts(report), unchecked(report)) == ([], ["no-pool"])


def test_a_built_in_pool_that_was_not_given_is_still_taken_to_exist():
    assert verdicts(check(config(on="master"), pool("worker"))) == []


@pytest.mark.parametrize(
    ("selector", "rule"),
    [
        (None, "empty-selector"),
        ({}, "empty-selector"),
        ({"matchExpressions": [{"key": "a", "operator": "in"}]}, "invalid-selector"),
        ({"matchExpressions": [{"key": "a", "operator": "In"}]}, "invalid-selector"),
        ({"matchLabels": {"a b": "c"}}, "invalid-selector"),
    ],
)
def test_a_selector_that_can_match_nothing_is_refused_once(selector, rule):
    report = check(config(machineConfigPoolSelector=selector), pool())
    assert verdicts(report) == [f"refused {rule} {SELECTOR}"]


def test_the_highest_suffix_wins_whole_and_the_others_lose_their_values():
    objects = (
        config("podPidsLimit: 8192", "new", suffix="2"),
        config("maxPods: 500", "old", suffix=""),
    )
    worker = state_of("worker", *objects, pool())
    assert worker.winner.machine_config == "99-worker-generated-kubelet-2"
    assert worker.losses == [Loss("old", "maxPods", "500", "250")]
    origins = {name: one.origin for name, one in worker.settings.by_name.items()}
    assert [origins[name] for name in ("podPidsLimit", "maxPods", "port")] == [
        Origin.CONFIG,
        Origin.TEMPLATE,
        Origin.DEFAULT,
    ]
    (found,) = check(*objects, pool()).findings
    assert (found.object, found.rule, found.fix) == ("old", "hidden-config", "Move them into new.")


def test_lost_settings_are_sent_to_the_winners_owner_with_the_pool_that_it_changes():
    own, generated = config("maxPods: 300", "routers", on="infra"), config("podPidsLimit: 9")
    generated["metadata"]["ownerReferences"] = [{"kind": "PerformanceProfile", "name": "edge"}]
    (found,) = check(own, generated, pool(), pool("infra"), release="4.14").findings
    assert found.fix == (
        "Move them into PerformanceProfile/edge, which generates tuning. "
        "That changes worker too; from 4.15, a pool's own config wins."
    )


def test_a_finalizer_gives_the_order_where_there_is_no_annotation():
    first, second = config("maxPods: 1", "first"), config("maxPods: 2", "second")
    first["metadata"]["finalizers"] = ["99-worker-generated-kubelet-3"]
    second["metadata"]["finalizers"] = ["99-worker-generated-kubelet"]
    assert state_of("worker", first, second, pool()).settings["maxPods"] == 1


def test_a_config_with_only_auto_sizing_still_wipes_an_earlier_one():
    later = config(name="later", autoSizingReserved=True)
    assert verdicts(check(config("maxPods: 500"), later, pool())) == [HIDDEN]


def test_the_log_level_and_the_sizing_outlive_a_later_config():
    objects = (
        config("systemReserved: {memory: 3Gi}", "old", logLevel=4),
        config("maxPods: 9"),
        pool(),
    )
    settings = state_of("worker", *objects).settings
    assert settings["systemReserved"] == {
        "cpu": "500m",
        "memory": "3Gi",
        "ephemeral-storage": "1Gi",
    }
    assert (settings["logLevel"], settings.by_name["systemReserved"].config) == (4, "old")
    assert verdicts(check(*objects)) == []


def test_reserved_memory_must_match_a_sizing_that_an_earlier_config_left():
    static = "memoryManagerPolicy: Static, reservedMemory: [{limits: {memory: 1124Mi}}]"
    (found,) = check(
        config("systemReserved: {memory: 3Gi}", "old"), config(static), pool()
    ).findings
    assert (found.object, found.fix) == ("tuning", "Make it add up to 3172Mi.")


def test_configs_with_one_selector_collide_within_a_folder_but_not_across_folders():
    one, other = config("maxPods: 500", "one", "gpu"), config("port: 1", "other", "gpu")
    together = [Manifest(one, "east/1.yaml"), Manifest(other, "east/2.yaml")]
    apart = [Manifest(one, "east/1.yaml"), Manifest(other, "west/2.yaml")]
    assert verdicts(check_kubelets(together, None)) == [HIDDEN]
    assert verdicts(check_kubelets(apart, None)) == []


@pytest.mark.parametrize(("release", "winner"), [("4.14", "general"), ("4.15", "special")])
def test_a_custom_pools_own_config_comes_last_only_from_4_15(release, winner):
    objects = config(name="general"), config(name="special", on="infra"), pool(), pool("infra")
    assert state_of("infra", *objects, release=release).winner.config.name == winner


@pytest.mark.parametrize(("selector", "blocked"), [({}, True), (None, False)])
def test_an_empty_selector_blocks_every_pool_and_a_missing_one_none(selector, blocked):
    worker = state_of("worker", config(machineConfigPoolSelector=selector), pool())
    assert bool(worker.blockers) is blocked


def test_a_suffix_past_nine_is_refused():
    report = check(config(name="last", suffix="9"), config(name="new"), pool())
    assert verdicts(report) == [f"refused too-many-configs {SELECTOR}"]


@pytest.mark.parametrize(("release", "blocked"), [("4.13", False), ("4.14", True)])
def test_a_refused_config_hides_nothing_but_blocks_its_pool(release, blocked):
    objects = config("maxPods: 500", "good"), config("maxPods: many", "bad"), pool()
    worker = state_of("worker", *objects, release=release)
    assert (worker.settings["maxPods"], bool(worker.blockers)) == (500, blocked)


@pytest.mark.parametrize(
    ("conditions", "refused"),
    [
        ([("Success", "True"), ("Failure", "False")], True),
        ([("Failure", "True")], True),
        ([("Accepted", "False")], True),
        ([("Failure", "False"), ("Success", "True")], False),
    ],
)
def test_the_operators_last_word_on_a_live_config_counts(conditions, refused):
    status = {"conditions": [{"type": t, "status": s, "message": "no"} for t, s in conditions]}
    report = check_kubelets([Manifest(config() | {"status": status})], None)
    assert verdicts(report) == ["refused operator-refused spec"] * refused


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ("systemReserved: {memory: 3Gi}", []),
        ("systemReserved: {memory: 4Gi}", ["risky over-half systemReserved.memory"]),
        ("kubeReserved: {memory: 7Gi}", ["breaks-node over-capacity kubeReserved.memory"]),
        ("systemReserved: {cpu: '5'}", ["breaks-node over-capacity systemReserved.cpu"]),
        ("reservedSystemCPUs: '0,3'", []),
        ("reservedSystemCPUs: '0,4'", ["breaks-node missing-cpu reservedSystemCPUs"]),
        ("maxPods: 250, podsPerCore: 10", ["risky pods-per-core podsPerCore"]),
    ],
)
def test_reservations_are_held_against_the_smallest_node_of_the_pool(settings, wanted):
    nodes = (
        node("big", "64Gi"),
        node("small", "8Gi"),
        node("tiny", "1Gi", roles=["master", "worker"]),
    )
    report = check(config(settings), pool(machines=2), pool("master"), *nodes)
    assert (verdicts(report), unchecked(report)) == (wanted, [])


def test_a_pool_with_only_some_of_its_nodes_at_hand_is_not_passed():
    settings = config("systemReserved: {memory: 3Gi}, reservedSystemCPUs: '0'")
    report = check(settings, pool(machines=3), node())
    assert (verdicts(report), unchecked(report)) == ([], ["over-capacity", "missing-cpu"])
    assert "worker has 3 nodes, with 1 at hand" in report.not_checked[0].reason
    assert all("tiny" not in found.message for found in report.findings)


def test_a_worker_config_is_held_against_the_pools_that_inherit_it():
    nodes = node("big", "64Gi"), node("router", "8Gi", roles=["worker", "infra"])
    report = check(config("systemReserved: {memory: 9Gi}"), pool(), pool("infra"), *nodes)
    (found,) = report.findings
    assert "router, the smallest node of infra, has 8Gi" in found.message


@pytest.mark.parametrize(
    ("spec", "holding", "state", "at_a_time"),
    [
        ({}, "Updated", "updated", 1),
        ({"maxUnavailable": 3}, "Updating", "updating", 3),
        ({"maxUnavailable": "25%", "paused": True}, "Updating", "paused", 2),
        ({"maxUnavailable": "1%"}, "NodeDegraded", "degraded", 1),
    ],
)
def test_a_pool_tells_how_a_change_would_roll(spec, holding, state, at_a_time):
    worker = state_of("worker", config(), pool(machines=10, holding=holding, **spec))
    assert (worker.machines, worker.at_a_time, worker.pool.rollout.state) == (10, at_a_time, state)
