"""A preflight runs every check for one cluster and one destination, and gives the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

from django.utils.functional import cached_property

from collectors.formats.formatting import counted, listed
from collectors.objects.kinds import Kind
from collectors.removals.models import Waiver
from collectors.removals.readiness.rules import Verdict
from collectors.upgrades.check import Check
from collectors.upgrades.checks import CHECKS
from collectors.upgrades.facts import Facts
from collectors.upgrades.obstacles import Obstacle, Result
from collectors.upgrades.route import Destination, Release, Route, route_to
from collectors.upgrades.sources import SOURCE_OF


class Outcome(IntEnum):
    """This is the verdict as lists sort and count it, with two cases that they show apart."""

    BLOCKED = 0
    UNKNOWN = 1
    WAIVED = 2  # The cluster is ready, but only because of a waiver.
    READY = 3
    THERE = 4  # The cluster runs the destination already, or a later release.


class Item(NamedTuple):
    """An item is an obstacle in its place on the checklist."""

    obstacle: Obstacle
    hop: Release
    waiver: Waiver | None

    @property
    def result(self) -> Result:
        return Result.WAIVED if self.waiver else self.obstacle.rule.result


@dataclass(frozen=True)
class CheckResult:
    check: Check
    result: Result
    reason: str
    items: tuple[Item, ...] = ()
    # These say what wasn't read or can't be trusted. A check that has any can't pass.
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Preflight:
    facts: Facts
    route: Route
    checks: list[CheckResult]

    @cached_property
    def items(self) -> list[Item]:
        """Return every item once, although two checks may report the same one."""
        return list(
            {it.obstacle.identity: it for each in self.checks for it in each.items}.values()
        )

    def count(self, result: Result) -> int:
        return sum(item.result is result for item in self.items)

    @cached_property
    def verdict(self) -> Verdict:
        results = {each.result for each in self.checks}
        if Result.BLOCK in results:
            return Verdict.BLOCKED
        return Verdict.UNKNOWN if Result.UNKNOWN in results else Verdict.READY

    @cached_property
    def outcome(self) -> Outcome:
        if self.route.is_past or (not self.route.hops and self.verdict is Verdict.READY):
            return Outcome.THERE
        held = (it for it in self.items if it.obstacle.rule.result is not Result.WARN)
        if self.verdict is Verdict.READY and any(it.result is Result.WAIVED for it in held):
            return Outcome.WAIVED
        return Outcome[self.verdict.name]

    @property
    def headline(self) -> str:
        return headline(self.outcome, self.route)


def headline(outcome: Outcome, route: Route) -> str:
    """Return the answer in a few words of lower case, such as "blocked for 4.18"."""
    if outcome is Outcome.THERE:
        return f"already {'past' if route.is_past else 'on'} {route.destination}"
    if outcome is Outcome.WAIVED:
        return f"ready for {route.destination} through a waiver"
    return f"{outcome.name.lower()} for {route.destination}"


def run_preflight(
    facts: Facts, destination: Destination | None = None, *, any_patch: bool = False
) -> Preflight:
    """With `any_patch`, a later patch of the running release stands for every such patch."""
    route = route_to(destination, facts.running)
    if any_patch and route.is_patch:
        route = replace(route, hops=[hop._replace(patch=None) for hop in route.hops])
    return Preflight(facts, route, [_run(check, facts, route) for check in CHECKS])


def sources_of(check: Check) -> tuple[str, ...]:
    return "version", *dict.fromkeys(SOURCE_OF[kind] for kind in check.needs)


def unread_kinds(check: Check, facts: Facts) -> list[Kind]:
    unread = [kind for kind in check.needs if not facts.is_read(kind)]
    return [] if unread and check.has_enough(facts) else unread


def _run(check: Check, facts: Facts, route: Route) -> CheckResult:
    if not route.hops:
        return _with_no_hops(check, facts, route)
    if reason := _exemption(check, facts, route):
        return CheckResult(check, Result.NOT_APPLICABLE, reason)
    found = (
        Item(obstacle, obstacle.hop or route.hops[0], facts.waivers.get(obstacle.identity))
        for obstacle in check.find(facts, route)
    )
    items = tuple(sorted(found, key=lambda item: item.result.rank))
    doubts = tuple(_doubts(check, facts))
    results = [item.result for item in items[:1]] + [Result.UNKNOWN] * bool(doubts)
    result = min(results, key=lambda it: it.rank, default=Result.PASS)
    if result is Result.PASS:
        return CheckResult(check, result, check.evidence(facts, route))
    titles = list(dict.fromkeys(item.obstacle.title for item in items if item.result is result))
    more = f", and {counted(len(titles) - 1, 'other')}" if titles[1:] else ""
    reason = " ".join([*(f"{title}{more}." for title in titles[:1]), *doubts])
    return CheckResult(check, result, reason, items, doubts)


def _with_no_hops(check: Check, facts: Facts, route: Route) -> CheckResult:
    runs = f"The cluster already runs {route.running}"
    if route.is_past:
        doubts = [f"{runs}, so {route.destination} would be a downgrade. Choose a later target."]
    else:
        doubts = [doubt.text for doubt in facts.removals.trust(("version",)).distinct_doubts]
    if doubts:
        return CheckResult(check, Result.UNKNOWN, " ".join(doubts), doubts=tuple(doubts))
    return CheckResult(check, Result.NOT_APPLICABLE, f"{runs}.")


def _exemption(check: Check, facts: Facts, route: Route) -> str:
    if check.only_openshift and not facts.is_openshift and route.running.number:
        return "The cluster isn't OpenShift."
    if check.only_minor_hops and route.is_patch:
        return "It concerns only a new minor release, and this is a patch."
    return check.exemption(facts, route)


def _doubts(check: Check, facts: Facts) -> Iterator[str]:
    doubts = facts.removals.trust(sources_of(check)).distinct_doubts
    yield from (doubt.text for doubt in doubts)
    is_snapshot = facts.cluster.is_snapshot
    if check.needs_version and not facts.running.number and (is_snapshot or not doubts):
        yield "The cluster's version isn't known." + " Ingest with --cluster-version." * is_snapshot
    if unread := unread_kinds(check, facts):
        names = listed([f"{kind.name}s" for kind in unread])
        if is_snapshot:
            commands = " and ".join(f"`kubectl get --raw {kind.list_path}`" for kind in unread)
            yield f"{names} aren't in its files. Add the output of {commands}."
        elif not doubts:
            yield f"{names} have not been read yet."
