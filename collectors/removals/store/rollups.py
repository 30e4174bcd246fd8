"""This stores each cluster's answer for every target, for the database to sort and count."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.removals.models import NEXT_RELEASE, CallerRollup, VerdictRollup
from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.callers import Standing
from collectors.removals.readiness.owners import Owner
from collectors.removals.readiness.verdict import Readiness
from collectors.removals.store.ranges import Fields, in_ranges, replace_rows


def prepare_rollups(
    cluster: Cluster, for_next: Readiness, by_position: Mapping[int, Readiness]
) -> Callable[[], None]:
    """Return the function that writes the rows, so that the transaction only has to do that."""
    answers = {NEXT_RELEASE: for_next, **by_position}
    verdicts = in_ranges(answers, _verdict_rows)
    callers = in_ranges(answers, partial(_caller_rows, cluster))

    def store() -> None:
        replace_rows(VerdictRollup, cluster, verdicts)
        replace_rows(CallerRollup, cluster, callers)

    return store


class _Obstacle(NamedTuple):
    """A caller or a Helm release. Unnamed traffic is a different caller on each cluster."""

    name: str
    user: str = ""
    owner: Owner | None = None


def _verdict_rows(readiness: Readiness) -> Iterator[Fields]:
    evidence = readiness.evidence
    yield {
        "outcome": readiness.outcome.value,
        "blocking_apis": len(readiness.blocking),
        "minor": evidence.version.minor if evidence.version else 0,
        "is_openshift": evidence.is_openshift,
    }


def _caller_rows(cluster: Cluster, readiness: Readiness) -> Iterator[Fields]:
    rows: dict[_Obstacle, Fields] = {}
    for use in sorted(readiness.in_use, key=lambda use: (use.removed_in, use.api)):
        if use.removed_in is None:
            continue
        change = [str(use.api), readiness.name(use.removed_in), use.advice.text]
        for obstacle, blocks, requests in _obstacles(cluster, use):
            row = rows.setdefault(obstacle, _blank_row(obstacle, use.removed_in.minor))
            row["blocks"] |= blocks
            row["requests"] += requests
            row["changes"].append(change)
    is_held = readiness.evidence.gates or readiness.evidence.not_upgradeable
    has_one_blocker = not is_held and sum(row["blocks"] for row in rows.values()) == 1
    for row in rows.values():
        frees = int(has_one_blocker and row["blocks"])
        yield row | {"frees": frees, "changes_key": digest(row["changes"])}


def _obstacles(cluster: Cluster, use: ApiUse) -> Iterator[tuple[_Obstacle, bool, int]]:
    """Yield each obstacle, whether it is certain to block, and its number of requests."""
    for caller in use.callers:
        if caller.needs_work:
            name = caller.name if caller.user else f"{caller.name} on {cluster}"
            obstacle = _Obstacle(name, caller.activity.user, caller.owner)
            yield obstacle, caller.standing is Standing.BLOCKS, caller.requests
    for release in use.writers.releases:
        yield _Obstacle(f"Helm release {release}", owner=Owner.WORKLOAD), True, 0


def _blank_row(obstacle: _Obstacle, removed_in: int) -> Fields:
    return {
        "key": digest(obstacle.user or obstacle.name),
        "name": obstacle.name,
        "user": obstacle.user,
        "owner": obstacle.owner or "",
        "removed_in": removed_in,
        "blocks": 0,
        "requests": 0,
        "changes": [],
    }
