"""Each input in `cases/` is in a form that people share. The answers are model-labelled."""

from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases")

# Each input has its options, the items that a route must give, and words that the summary has.
ANSWERS = {
    "cluster-info-dump.txt": (
        {"cluster_version": "1.30"},
        "events",
        [{"namespace": "default"}, {"namespace": "default"}, {"namespace": "kube-system"}],
        ["Captured 2025-02-11 10:22:00 UTC", "Node 1 0"],
    ),
    "insights-events": (
        {},
        "events",
        [
            {"namespace": "openshift-ingress", "type": "Warning", "reason": reason}
            for reason in ("Unhealthy", "FailedScheduling")
        ],
        ["Captured 2025-03-04 09:14:02 UTC", "Event 2 0"],
    ),
    "insights-in-gather": (
        {},
        "readiness",
        [
            {
                "verdict": "blocked",
                "reasons": [
                    "ClusterVersion has Upgradeable=False: "
                    "An installed operator supports OpenShift 4.17 at most."
                ],
            }
        ],
        ["OpenShift 4.17.20", "Blocked for 4.18"],
    ),
    "insights-false-damage": ({}, "events", [], ["ClusterVersion 1 0", "Skipped: 1 file ("]),
    "event-router.log": (
        {},
        "events",
        [
            {"reason": "BackOff", "count": 5, "last_seen": "2025-07-01T08:06:00Z"},
            {"reason": "Pulled"},
        ],
        [],
    ),
    "gke-events.json": (
        {},
        "events",
        [{"namespace": "maps", "reason": "Unhealthy", "count": 3}, {"namespace": "maps"}],
        [],
    ),
    "snapshot-counts.json": (
        {"at": "2022-09-20T14:30:00Z"},
        "readiness",
        [
            {
                "verdict": "blocked",
                "findings": [
                    {
                        "api": "volumesnapshots.v1beta1.snapshot.storage.k8s.io",
                        "requests": 36,
                        "replacement": "snapshot.storage.k8s.io/v1",
                        "callers": [{"user": "system:serviceaccount:backup:snap-scheduler"}],
                    }
                ],
            }
        ],
        ["Blocked for 4.11"],
    ),
    "gke-audit-yaml.yaml": (
        {"cluster_version": "1.24"},
        "readiness",
        [
            {
                "verdict": "blocked",
                "findings": [
                    {
                        "api": "cronjobs.v1beta1.batch",
                        "requests": 1,
                        "callers": [{"user": "system:serviceaccount:ci:deployer"}],
                    }
                ],
            }
        ],
        ["Blocked for 1.25"],
    ),
    "saved-metrics.txt": (
        {"cluster_version": "1.24", "at": "2023-05-02T12:00:00Z"},
        "readiness",
        [{"verdict": "blocked", "findings": [{"api": "cronjobs.v1beta1.batch", "requests": 41}]}],
        [],
    ),
    "standalone-policy.yaml": (
        {},
        "policies",
        [
            {
                "template": "team-quota",
                "state": "NonCompliant",
                "severity": "high",
                "events": 3,
                "causes": {"first": 1, "flip": 2},
            }
        ],
        [],
    ),
    "installplan-failed.yaml": (
        {},
        "policies",
        [{"policy": "messaging.queue-operator", "state": "NonCompliant"}],
        [],
    ),
}


def cut_down(found, expected):
    """Return what was found, without the keys that the expected value doesn't mention."""
    if isinstance(expected, dict):
        return {key: cut_down(found.get(key), value) for key, value in expected.items()}
    if isinstance(expected, list) and len(found) == len(expected):
        return list(map(cut_down, found, expected))
    return found


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
def test_each_case_gives_its_answer_and_only_once(read, api, name):
    options, route, items, phrases = ANSWERS[name]
    cluster = read(CASES / name, **options)
    found, printed = api(route), " ".join(cluster.printed.split())
    assert cut_down(found, items) == items
    assert [phrase for phrase in phrases if phrase not in printed] == []
    assert ("Couldn't be read" in printed, cluster.reads_in_part) == (False, [])
    first, again = (it.printed.split("\n\n")[1] for it in (cluster, read(CASES / name, **options)))
    assert {row.split()[-1] for row in first.splitlines()[1:]} == {"0"}
    assert {row.split()[-2] for row in again.splitlines()[1:]} == {"0"}
    assert api(route) == found


def test_an_insights_event_is_the_same_however_its_time_is_written(read):
    saved = (CASES / "insights-events/events/openshift-ingress.json").read_bytes()
    assert read(saved, saved.replace(b'Z"', b'+00:00"')).events.count() == 2


def test_an_event_with_no_object_has_its_pages(read, admin_client):
    cluster = read(CASES / "insights-events")
    for view in ({}, {"view": "patterns"}):
        page = admin_client.get("/events/", {"cluster": cluster.name, **view})
        assert "no free ports" in page.text
