from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from collectors.clusters.models import Cluster
from collectors.objects import fields, store
from collectors.objects.kinds import KUBELET_CONFIG, NODE, Kind
from collectors.objects.load import load_objects
from collectors.objects.models import StoredObject
from tests.kubelet.objects import config, node

pytestmark = pytest.mark.django_db

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
DAY = timedelta(days=1)


@pytest.fixture
def snapshot():
    return Cluster.objects.create(name="dump", access="snapshot")


@pytest.fixture
def live():
    return Cluster.objects.create(name="live")


def loaded(cluster, kind=KUBELET_CONFIG):
    return load_objects([cluster], [kind])[cluster.pk][kind]


def reading(max_pods, version=1, name="tuning"):
    body = config(f"maxPods: {max_pods}", name)
    body["metadata"]["resourceVersion"] = str(version)
    return body


def max_pods(cluster):
    return [item["spec"]["kubeletConfig"]["maxPods"] for item in loaded(cluster).items]


def poll_list(cluster, *objects, at=MONDAY):
    changed = store.store_from_poll(KUBELET_CONFIG, cluster, objects, at)
    return store.finish_list(KUBELET_CONFIG, cluster, "", at) or changed


def test_the_newest_reading_wins_in_whatever_order_files_arrive():
    readings = [(reading(1, 900), MONDAY - DAY), (reading(2, 9), MONDAY), (reading(3, 10), MONDAY)]
    for number, order in enumerate(permutations(readings)):
        cluster = Cluster.objects.create(name=f"order-{number}", access="snapshot")
        for body, at in order * 2:
            store.store_from_file(KUBELET_CONFIG, cluster, [body], at)
        assert max_pods(cluster) == [3]


def test_reading_the_same_objects_again_changes_nothing(snapshot):
    objects = [config(name="a"), config(name="b"), config(name="")]
    first, second = (store.store_from_file(KUBELET_CONFIG, snapshot, objects, MONDAY) for _ in "12")
    assert (first.stored, first.known, second.stored, second.known) == (2, 0, 0, 2)
    assert sum(first.skipped.values()) == 1


def test_none_exist_and_not_read_are_different_states(live):
    assert (loaded(live).items, loaded(live).is_read) == ([], False)
    poll_list(live)
    assert (loaded(live).items, loaded(live).is_read) == ([], True)
    assert not loaded(live, NODE).is_read


@pytest.mark.parametrize("captured_at", [MONDAY - DAY, MONDAY + DAY])
def test_a_file_changes_nothing_that_a_poll_has_listed(live, captured_at):
    poll_list(live, reading(1))
    from_file = [reading(2, 99), reading(3, name="deleted")]
    tally = store.store_from_file(KUBELET_CONFIG, live, from_file, captured_at)
    assert (max_pods(live), tally.stored, sum(tally.skipped.values())) == ([1], 0, 2)


def test_a_first_poll_replaces_even_a_file_dated_in_the_future(live):
    from_file = [reading(2, 99), reading(3, name="deleted")]
    store.store_from_file(KUBELET_CONFIG, live, from_file, MONDAY + DAY)
    assert max_pods(live) == [3, 2]
    poll_list(live, reading(1))
    assert max_pods(live) == [1]


def test_a_cluster_that_became_a_snapshot_takes_newer_files(live):
    poll_list(live, reading(1))
    live.access = "snapshot"
    store.store_from_file(KUBELET_CONFIG, live, [reading(2)], MONDAY + DAY)
    assert max_pods(live) == [2]


def test_a_list_says_whether_any_stored_field_changed(live):
    lists = [reading(1)], [reading(1, version=2)], [reading(5, version=3)], [], []
    changes = [poll_list(live, *objects, at=MONDAY + n * DAY) for n, objects in enumerate(lists)]
    assert changes == [True, False, True, True, False]


def test_nothing_that_can_hold_a_secret_is_kept(snapshot):
    secret = config(
        "staticPodURLHeader: {Authorization: [Bearer hunter2]}", staticPodURLHeader="hunter2"
    )
    secret["spec"]["kubeletConfig"]["StaticPodURL"] = (
        "https://me:hunter2@pods.invalid/a?token=hunter2"
    )
    secret["metadata"]["annotations"]["last-applied-configuration"] = "hunter2"
    large = node()
    large["status"]["images"] = [{"names": ["hunter2"]}]
    store.store_from_file(KUBELET_CONFIG, snapshot, [secret], MONDAY)
    store.store_from_file(NODE, snapshot, [large], MONDAY)
    bodies = StoredObject.objects.values_list("body", flat=True)
    assert (len(bodies), "hunter2" in "".join(bodies)) == (2, False)
    assert "https://…@pods.invalid/a?…" in "".join(bodies)


def test_two_subjects_share_one_row_with_the_fields_of_both(snapshot, monkeypatch):
    monkeypatch.setattr(fields, "_needed", dict(fields._needed))
    fields.need(NODE, {"status": {"nodeInfo": {"kubeletVersion": True}}})
    item = node()
    item["status"]["nodeInfo"] = {"kubeletVersion": "v1.31.0", "machineID": "unwanted"}
    store.store_from_file(NODE, snapshot, [item], MONDAY)
    (stored,) = loaded(snapshot, NODE).items
    assert stored["status"] == node()["status"] | {"nodeInfo": {"kubeletVersion": "v1.31.0"}}


def test_objects_are_told_apart_by_group_and_namespace(live, monkeypatch):
    monkeypatch.setattr(fields, "_needed", dict(fields._needed))
    fields.need(other := Kind("example.com", "Node", "nodes", telltale=(), namespaced=True), {})
    twins = [{"metadata": {"namespace": namespace, "name": "a"}} for namespace in ("x", "y")]
    for kind in other, NODE:
        store.store_from_poll(kind, live, twins, MONDAY)
    store.finish_list(other, live, "x", MONDAY + DAY)
    assert loaded(live, other).items == twins[1:]
    assert loaded(live, NODE).items == [{"metadata": {"name": "a"}}]
