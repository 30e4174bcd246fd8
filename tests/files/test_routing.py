from datetime import UTC, datetime

from tests.files.builders import as_json, as_lines, as_tar, event
from tests.lab.programs import sample


def thing(api_version, kind, name, namespace=""):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


def test_objects_go_by_group_and_kind_and_secrets_go_nowhere(scan):
    result = scan(
        as_lines(
            thing("audit.k8s.io/v1", "Event", "other-group"),
            thing("v1", "Secret", "secret"),
            thing("v1", "ConfigMap", "elsewhere", "shop"),
            thing("v1", "ConfigMap", "admin-acks", "openshift-config"),
            thing("constraints.gatekeeper.sh/v1beta1", "K8sRequiredLabels", "labels"),
        )
    )
    assert result.names == ["admin-acks", "labels"]
    assert result.summary.skips == [
        "1 object: Event (audit.k8s.io/v1) isn't used",
        "1 object: Secrets are never stored",
        "1 object: ConfigMap isn't used from that namespace",
    ]


def test_an_insights_object_is_known_by_its_self_link(scan):
    (found,) = scan(sample("openshift/clusterversion-not-upgradeable.json")).objects
    assert (found["apiVersion"], found["kind"]) == ("config.openshift.io/v1", "ClusterVersion")


def at(hour):
    return datetime(2024, 3, 5, hour, tzinfo=UTC)


def test_a_given_time_outranks_the_archives(scan):
    archive = as_tar({"timestamp": b"2024-03-05T12:00:00Z", "a": as_json(event("a"))})
    assert scan(archive).captured == {"a": at(12)}
    assert scan(archive, at=at(15)).captured == {"a": at(15)}


def test_each_input_is_dated_by_its_own_newest_time(scan):
    early = as_lines(event("a", "2024-03-05T09:00:00Z"), event("b", "2024-03-05T12:00:00+02:00"))
    late = as_lines(event("c", "2024-03-05T14:00:00Z"))
    timeless = as_json(thing("v1", "ConfigMap", "d", "openshift-config"))
    expected = {"a": at(10), "b": at(10), "c": at(14), "d": at(14)}
    assert scan(early, late, timeless).captured == expected
    assert scan(timeless).captured == {"d": None}


def test_a_clock_far_ahead_does_not_date_the_input(scan):
    data = as_lines(event("a"), event("b", "9999-01-01T00:00:00Z"))
    assert scan(data).captured == {"a": at(10), "b": at(10)}
