"""What is wrong now is a finding, and what wasn't read is never healthy."""

import pytest

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.health.judge import judge
from collectors.health.sources import SOURCE_OF
from tests.answers import summaries
from tests.health.objects import at, cluster_version, node, operator, pool, stamp

UPDATING = "rendered-old", "rendered-new"


def open_checks(cluster):
    found = cluster.findings.filter(subject="health", until=None)
    return sorted(found.values_list("check_name", flat=True))


def joining(since):
    item = node(since=since, Ready=False)
    item["metadata"]["creationTimestamp"] = stamp(since)
    item["status"]["conditions"][0]["message"] = "NetworkReady=false reason:NetworkPluginNotReady"
    return item


CASES = {
    "joining": ([joining(at(58))], "Updating", []),
    "never joined": ([joining(at(30))], "1 problem", ["node-not-ready"]),
    "well": ([node()], "Healthy", []),
    "not ready": ([node(Ready="Unknown")], "1 problem", ["node-not-ready"]),
    "pressure": ([node(DiskPressure=True, PIDPressure=True)], "2 problems", ["node-pressure"] * 2),
    "cordoned": ([node(cordoned=True)], "Healthy", []),
    "rebooting": ([node(since=at(55), configs=UPDATING, Ready=False)], "Updating", []),
    "never came back": ([node(configs=UPDATING, Ready=False)], "1 problem", ["node-not-ready"]),
    "no nodes read": ([operator()], "Unknown", []),
    "no operators read": ([node(), pool(), cluster_version()], "Unknown", []),
    "undecided": (
        [node(), pool(), cluster_version(), operator(Available="Unknown")],
        "Unknown",
        [],
    ),
    "well OpenShift": ([node(), pool(), cluster_version(), operator()], "Healthy", []),
}


@pytest.mark.parametrize(("objects", "text", "checks"), CASES.values(), ids=CASES)
def test_the_answer_and_its_findings(read, objects, text, checks):
    cluster = read(*objects)
    assert (summaries("health")[cluster.pk].text, open_checks(cluster)) == (text, checks)


def test_a_condition_that_turns_unknown_closes_nothing(read):
    read(node(MemoryPressure=True), captured=at(1))
    cluster = read(node(since=at(2), MemoryPressure="Unknown"), captured=at(3))
    assert open_checks(cluster) == ["node-pressure"]
    assert open_checks(read(node(since=at(4), MemoryPressure=False), captured=at(5))) == []


def test_an_update_tells_what_it_waits_for_then_stalls_then_ends(read, admin_client):
    done = operator("dns", at(10), "4.21.3", Available=True, Progressing=False)
    under_way = [
        *(cluster_version(at(0)), done, operator("idle", at(-900))),
        operator("machine-config", at(12), Available=True, Progressing=True),
        *(pool(at(13), updated=1, Updating=True), node(configs=UPDATING, cordoned=True)),
    ]
    cluster = read(*under_way, captured=at(40))
    assert (summaries("health")[cluster.pk].text, open_checks(cluster)) == ("Updating", [])
    story = admin_client.get("/timeline/?cluster=east").context["story"]
    assert [(wait.name, lasted and lasted.seconds // 60) for wait, lasted in story["waits"]] == [
        *(("machine-config", 28), ("worker", 27), ("worker-0", None))
    ]
    assert "1 of 3 operators" in admin_client.get("/clusters/east/").text

    assert open_checks(read(*under_way, captured=at(71))) == ["update-stalled"]
    assert "No step has finished" in admin_client.get("/clusters/east/").text

    finished = cluster_version(at(0), ended=at(80)), pool(at(80)), node(configs=UPDATING[1:] * 2)
    assert open_checks(read(*finished, captured=at(90))) == []
    assert "took 80 min" in admin_client.get("/timeline/?cluster=east").text


def test_an_update_whose_nodes_still_reboot_has_not_stalled_at_a_first_reading(read):
    rolling = cluster_version(at(0)), operator(), pool(at(13), updated=1, Updating=True)
    assert open_checks(read(*rolling, node(since=at(170)), captured=at(180))) == []


def test_an_update_does_not_stall_while_nothing_is_read(read):
    cluster = read(cluster_version(at(0)), operator(), pool(), node(), captured=at(10))
    cluster.access = "token"
    cluster.save()
    for name in set(SOURCE_OF.values()):
        failing = {"outcome": "unreachable", "last_success": at(10)}
        cluster.sources.update_or_create(name=name, defaults=failing)

    def checks():
        [judgement] = judge(with_sources(Cluster.objects.all())).values()
        return [problem.check for problem in judgement.problems]

    assert checks() == []
    cluster.sources.update(last_success=at(70))
    assert checks() == ["update-stalled"]
