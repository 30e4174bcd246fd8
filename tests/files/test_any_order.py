"""Dumps of one made-up cluster, taken at different times, are read in every sort of order."""

from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from tests.events.fixtures import event
from tests.files.builders import as_json, as_lines, as_tar, as_yaml, listed
from tests.files.stored import stored
from tests.policies.objects import BAD, FIXED, GOOD, policy
from tests.removals.made import APP, CVO, FLOWS, request_count, slot

START = datetime(2024, 3, 1, 20, tzinfo=UTC)
FORMATS = [
    lambda objects: as_json(listed(*objects)),
    lambda objects: as_yaml(*objects),
    lambda objects: as_lines(*objects),
]


def moments(chance, count):
    """Bursts of seconds, and silences of hours."""
    time = START
    for _ in range(count):
        time += timedelta(seconds=chance.choice([1, 20, 200, 2000, 9000]) * chance.uniform(1, 2))
        yield time.replace(microsecond=0)


class World:
    def __init__(self, chance):
        self.upgraded = chance.choice(list(moments(chance, 20)))
        self.occurrences = [list(moments(chance, chance.randint(1, 25))) for _ in range(6)]
        self.history = [(time, chance.choice([GOOD, BAD, FIXED])) for time in moments(chance, 40)]
        self.calls = [(time, chance.choice([APP, CVO])) for time in moments(chance, 60)]

    def objects_at(self, now):
        for number, times in enumerate(self.occurrences):
            if past := [time for time in times if time <= now]:
                latest = {"count": len(past), "message": f"attempt {len(past)} failed"}
                yield event(f"web.{number}", first=past[0], last=past[-1], **latest)
        yield policy([entry for entry in self.history if entry[0] <= now])
        hours = defaultdict(Counter)
        for time, user in self.calls:
            ago = int(now.timestamp() // 3600 - time.timestamp() // 3600)
            if time <= now and ago < 23:
                hours[ago][user] += 1
        yield request_count(FLOWS, {ago: slot(users) for ago, users in hours.items()}, now)
        version = "4.13.1" if now > self.upgraded else "4.12.9"
        yield {
            "apiVersion": "config.openshift.io/v1",
            "kind": "ClusterVersion",
            "metadata": {"name": "version"},
            "status": {"history": [{"state": "Completed", "version": version}]},
        }


def dump(world, now, chance):
    objects = list(world.objects_at(now))
    chance.shuffle(objects)
    files = {"all": chance.choice(FORMATS)(objects), "timestamp": now.isoformat().encode()}
    return as_tar(files, "gz")


def outcome(cluster):
    versions = (cluster.openshift_version, cluster.kubernetes_version)
    return {**stored(cluster), "captured": cluster.captured_at, "versions": versions}


@pytest.mark.parametrize("seed", range(4))
def test_order_repetition_and_grouping_of_inputs_change_nothing(read, seed):
    chance = Random(seed)
    world = World(chance)
    dumps = [dump(world, now, chance) for now in list(moments(chance, 24))[3::4]]
    for each in dumps:
        in_order = read(each, cluster="in-order")
    mixed = dumps + chance.choices(dumps, k=3)
    chance.shuffle(mixed)
    while mixed:
        together = chance.randint(1, 3)
        shuffled, mixed = read(*mixed[:together], cluster="shuffled"), mixed[together:]
    assert outcome(shuffled) == outcome(in_order)
    assert all(outcome(in_order).values())
