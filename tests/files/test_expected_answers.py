"""Answers for public files, which a separate script worked out from them."""

from datetime import UTC, datetime

import pytest
from django.db.models import Max, Min

from collectors.events.parse import TimeField
from tests.files.stored import stored
from tests.lab.programs import sample


def without_last_timestamp(cluster):
    return sum(it.details.last_from != TimeField.lastTimestamp for it in cluster.events.all())


@pytest.mark.slow
def test_the_must_gather_gives_its_version_time_and_events_and_only_once(read):
    cluster = read(sample("openshift/must-gather-4.9.tar.xz"))
    assert (cluster.openshift_version[:4], cluster.kubernetes_version) == ("4.9.", "1.22")
    assert cluster.now() == datetime(2021, 9, 14, 14, 43, 46, tzinfo=UTC)
    assert cluster.events.count() == 5171
    assert cluster.events.filter(type="Warning").count() == 758
    assert without_last_timestamp(cluster) == 224
    span = cluster.events.aggregate(first=Min("last_seen"), last=Max("last_seen"))
    assert [f"{time:%T}" for time in span.values()] == ["14:05:50", "14:43:43"]
    assert "Couldn't be read" not in cluster.printed
    assert "not Kubernetes objects" not in cluster.printed

    before = stored(cluster)
    again = read(sample("openshift/must-gather-4.9.tar.xz"))
    assert stored(again) == before
    rows = again.printed.split("\n\n")[1].splitlines()[1:]
    assert {row.split()[1] for row in rows} == {"0"}


def test_the_dump_from_kubernetes_1_23_gives_its_events(read):
    cluster = read(sample("events/kubernetes-1.23.json"))
    assert (cluster.events.count(), without_last_timestamp(cluster)) == (67, 3)


def test_a_cluster_version_with_no_kind_gives_its_version(read):
    cluster = read(sample("openshift/clusterversion-not-upgradeable.json"))
    assert (cluster.openshift_version, cluster.kubernetes_version) == ("4.7.16", "1.20")
