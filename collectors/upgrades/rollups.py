"""This works out a cluster's rows for the fleet's list: its verdicts, and the fixes behind them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from collectors.fields import digest
from collectors.formats.releases import OPENSHIFT_RELEASES, Minor, kubernetes_in, openshift_with
from collectors.removals.models import NEXT_RELEASE
from collectors.removals.readiness.rules import OPENSHIFT_5
from collectors.removals.store.ranges import Fields, in_ranges, replace_rows
from collectors.removals.table import KNOWN_UNTIL
from collectors.removals.target import Target
from collectors.upgrades.checks.support import support_of
from collectors.upgrades.facts import Facts
from collectors.upgrades.models import ChecklistRollup, FixRollup
from collectors.upgrades.obstacles import Result
from collectors.upgrades.preflight import Preflight, run_preflight
from collectors.upgrades.route import Destination

_FROM_THE_START = Destination(Target(Minor(1, 0)))
_UNKNOWN_OPENSHIFT = Destination(Target(None, OPENSHIFT_5.next))


def prepare_rollups(for_next: Preflight) -> Callable[[], None]:
    """Return the function that writes the rows, so that the transaction only has to do that."""
    facts = for_next.facts
    if facts.cluster.is_hub_only and facts.is_blank:
        checklists, fixes = _shared_rows(_VersionOnly.of(for_next))
    else:
        checklists, fixes = _rows(for_next)

    def store() -> None:
        replace_rows(ChecklistRollup, facts.cluster, checklists)
        replace_rows(FixRollup, facts.cluster, fixes)

    return store


def _rows(for_next: Preflight) -> tuple[list[Fields], list[Fields]]:
    facts, answers = for_next.facts, {NEXT_RELEASE: for_next}
    for destination in sorted(_turning_points(facts), key=lambda it: it.position):
        answers[destination.position] = run_preflight(facts, destination, any_patch=True)
    return in_ranges(answers, _checklist_rows), in_ranges(answers, _fix_rows)


@dataclass(frozen=True)
class _VersionOnly:
    """A cluster of which only the version is known. A hub has thousands, with the same few rows."""

    versions: tuple[str, ...]
    is_trusted: bool
    today: date
    example: Preflight = field(compare=False)

    @classmethod
    def of(cls, preflight: Preflight) -> "_VersionOnly":
        facts, cluster = preflight.facts, preflight.facts.cluster
        versions = cluster.openshift_version, cluster.kubernetes_version, cluster.emulated_version
        return cls(versions, facts.removals.trust(("version",)).is_complete, facts.today, preflight)


@lru_cache(maxsize=256)
def _shared_rows(alike: _VersionOnly) -> tuple[list[Fields], list[Fields]]:
    return _rows(alike.example)


def _turning_points(facts: Facts) -> set[Destination]:
    """Return the destinations at which the answer can change. Each holds up to the next."""
    running, evidence, own = facts.running, facts.removals, facts.running.kubernetes
    points = {_FROM_THE_START, _UNKNOWN_OPENSHIFT}
    if own:
        # Past the tables, only the skew can still change: a kubelet lasts for three releases.
        last = max(KNOWN_UNTIL.next.minor, own.minor + (1 if running.openshift else 4))
        minors = {Minor(1, minor) for minor in range(own.minor, last + 1)}
    elif not running.number and facts.items(*facts.objects):
        # With no version to start from, an object may be in the way of any release.
        minors = {Minor(1, minor) for minor in range(KNOWN_UNTIL.next.minor + 1)}
        points |= {Destination(Target(kubernetes_in(it), it)) for it in OPENSHIFT_RELEASES}
    else:
        in_use = (*evidence.activities, *evidence.writers)
        minors = set(filter(None, map(evidence.removed_in, in_use)))
    points |= {Destination(Target(it)) for it in minors}
    if running.openshift and not own:
        points.add(Destination(Target(None, running.openshift.next)))
    if running.number:
        next_patch = 0 if running.patch is None else running.patch
        points.add(Destination(Target(own, running.openshift), next_patch + 1))
    if running.openshift:
        points.add(Destination(Target(kubernetes_in(OPENSHIFT_5), OPENSHIFT_5)))
    elif own and (twin := openshift_with(own)):
        points.add(Destination(Target(own, twin)))
    return points


def _checklist_rows(preflight: Preflight) -> Iterator[Fields]:
    running = preflight.route.running
    yield {
        "outcome": preflight.outcome.value,
        "blockers": preflight.count(Result.BLOCK),
        "warnings": preflight.count(Result.WARN),
        "results": "".join(str(each.result.rank) for each in preflight.checks),
        "kubernetes_minor": running.kubernetes.minor if running.kubernetes else 0,
        "openshift": str(running.openshift or ""),
        "patch": running.patch,
        "support_ends": support_of(preflight.facts, running).standard_end,
    }


def _fix_rows(preflight: Preflight) -> Iterator[Fields]:
    blocked = {each.check.name for each in preflight.checks if each.result is Result.BLOCK}
    blocked |= {it.obstacle.rule.name for it in preflight.items if it.result is Result.BLOCK}
    fixes = {
        item.obstacle.title: (each.check.name, item.obstacle.rule.fix)
        for each in preflight.checks
        for item in each.items
        if item.result is Result.BLOCK and blocked.isdisjoint(item.obstacle.rule.follows_from)
    }
    for title, (check, fix) in fixes.items():
        frees = int(len(fixes) == 1)
        yield {
            "key": digest(title),
            "check_name": check,
            "title": title,
            "fix": fix,
            "frees": frees,
        }
