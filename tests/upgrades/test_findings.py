"""What is in the way of the next upgrade is a finding, at a severity that suits being told."""

from tests.upgrades import objects as o


def test_a_healthy_update_is_no_alarm_but_a_node_that_is_down_at_another_time_is(snapshot):
    def severities(name, *objects):
        cluster = snapshot(name, "4.20.8", o.node(ready=False, unschedulable=True), *objects)
        found = cluster.findings.filter(subject="upgrades").exclude(check_name="support")
        return {it.key.strip(): it.severity for it in found}

    rollout = o.pool(updated=1, unavailable=1, holding="Updating")
    assert severities("updating", rollout, o.cluster_version(Progressing=True)) == dict.fromkeys(
        ["update-unfinished", "pool-updating", "node-not-ready", "node-cordoned"], "info"
    )
    assert severities("broken", o.pool(unavailable=1, holding="Updating")) == {
        "pool-at-max-unavailable": "error",
        "node-not-ready": "warning",
        "node-cordoned": "warning",
    }
