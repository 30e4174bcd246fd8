"""This module fills clusters with policy replicas of ten events each, through the real store."""

import random
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from django.db import transaction

from collectors.api.follow import Change
from collectors.clusters.models import Cluster
from collectors.findings.validity import mark_outdated
from collectors.policies.parse import GROUP
from collectors.policies.records import SEVERITIES, Entry, Origin, Reading, Status
from collectors.policies.states import split_state
from collectors.policies.store import Batch
from collectors.storage.bulk import chunks
from tests.policies.objects import BAD, FIXED, GOOD, conflict

POLICIES = 20
SHARE_NOT_COMPLIANT = 0.05
FLOODS = 5
# The events are spread over more than the default range, so that the range cuts through them.
SPREAD = timedelta(hours=30)


def fill_policies(clusters: Sequence[Cluster], replicas: int) -> None:
    """Share the replicas out evenly. A cluster that gets more than 20 is filled as a hub.

    The clusters are left due, and judging them makes the rollups. The floods last five minutes.
    """
    chance, each = random.Random(1), replicas // len(clusters)
    floods = set(chance.sample(range(replicas), min(FLOODS, replicas // 100)))
    for index, cluster in enumerate(clusters):
        now = cluster.now()
        for numbers in chunks(range(each), 1000):
            changes = [
                Change("ADDED", {"apiVersion": f"{GROUP}/v1", "kind": "Policy", "read": reading})
                for number in numbers
                for reading in _readings(
                    f"fleet.policy-{number % POLICIES:02}",
                    cluster.name if each <= POLICIES else f"managed-{number // POLICIES:04}",
                    _flood(now) if index * each + number in floods else _history(now, chance),
                )
            ]
            with transaction.atomic():
                batch = Batch(cluster, now, polled=not cluster.is_snapshot)
                batch.store(lambda item: item["read"], changes)
    for some in chunks(clusters):
        mark_outdated(some, "policies")


def _history(now: datetime, chance: random.Random) -> list[Entry]:
    last = BAD if chance.random() < SHARE_NOT_COMPLIANT else GOOD
    texts = [*[GOOD] * 4, BAD, FIXED, *[GOOD] * 3, last]
    times = sorted(now - SPREAD * chance.random() for _ in texts)
    return list(map(Entry, times, texts))


def _flood(now: datetime) -> list[Entry]:
    return [Entry(now - timedelta(seconds=30 - turn), conflict(turn)) for turn in range(30)]


def _readings(policy: str, place: str, history: list[Entry]) -> Iterator[Reading]:
    """Yield each status through which the replica passes once its history is full."""
    for end in range(10, len(history) + 1):
        status = Status(
            policy=policy,
            template="settings",
            state=split_state(history[end - 1].text)[0],
            entries=tuple(history[end - 10 : end]),
            overflowed=True,
            managed_cluster=place,
            kind="ConfigurationPolicy",
            severity=SEVERITIES[int(policy[-2:]) % 4],
            standards=("NIST SP 800-53",),
        )
        yield Reading(Origin.POLICY, place, policy, f"{place}/{policy}", None, 1, end, (status,))
