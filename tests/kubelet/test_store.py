from datetime import UTC, datetime, timedelta
from itertools import permutations

from collectors.kubelet.assessing import assess
from collectors.kubelet.models import StoredObject
from collectors.kubelet.store import forget_unlisted, store_objects
from tests.kubelet.objects import config, node, pool, verdicts

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
DAY = timedelta(days=1)


def reading(max_pods, version):
    body = config(f"maxPods: {max_pods}")
    body["metadata"]["resourceVersion"] = str(version)
    return body


def max_pods(cluster):
    (stored,) = assess([cluster])[cluster].scene.configs
    return stored.chosen["maxPods"]


def test_the_newest_reading_stands_in_whatever_order_they_arrive(snapshot):
    readings = [(reading(1, 900), MONDAY - DAY), (reading(2, 9), MONDAY), (reading(3, 10), MONDAY)]
    for number, order in enumerate(permutations(readings)):
        for body, at in order * 2:
            cluster = snapshot(body, name=f"order-{number}", at=at)
        assert max_pods(cluster) == 3


def test_reading_the_same_objects_again_changes_nothing(snapshot):
    cluster, objects = snapshot(), [config(name="a"), config(name="b"), config(name="")]
    first, second = (store_objects(cluster, objects, MONDAY) for _ in range(2))
    assert (first.stored, first.known, second.stored, second.known) == (2, 0, 0, 2)
    assert sum(first.skipped.values()) == 1


def test_an_older_dump_does_not_bring_back_what_a_poll_saw_deleted(snapshot):
    cluster = snapshot(config(), at=MONDAY - DAY)
    forget_unlisted(cluster, "KubeletConfig", MONDAY)
    snapshot(config(), at=MONDAY - DAY)
    assert not StoredObject.objects.exists()


def test_only_what_the_checker_reads_is_kept(snapshot):
    secret = config("staticPodURLHeader: {Authorization: [Bearer hunter2]}")
    secret["metadata"]["annotations"]["last-applied-configuration"] = "hunter2"
    large = node()
    large["status"]["images"] = [{"names": ["hunter2"]}]
    snapshot(secret, large)
    bodies = StoredObject.objects.values_list("body", flat=True)
    assert len(bodies) == 2
    assert "hunter2" not in "".join(bodies)


def test_findings_follow_a_new_object_and_a_new_version_at_once(snapshot):
    cluster = snapshot(config("failSwapOn: false, kubeReserved: {memory: 9Gi}"), pool())
    assert verdicts(assess([cluster])[cluster].report) == []
    snapshot(node(memory="8Gi"))
    assert [found.rule for found in assess([cluster])[cluster].report.findings] == ["over-capacity"]
    cluster.openshift_version = "4.21.0"
    assert "forbidden-field" in [found.rule for found in assess([cluster])[cluster].report.findings]
