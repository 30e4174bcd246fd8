"""This judges each cluster's upgrade to its next minor release. Its obstacles are findings."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone
from django.utils.text import capfirst

from collectors.clusters.models import Cluster
from collectors.formats.formatting import counted
from collectors.removals.judge import unaided_changes
from collectors.subjects.judgement import Judgement, Problem, Severity
from collectors.subjects.summary import Summary, Tone
from collectors.upgrades.checks import support
from collectors.upgrades.load import facts_of
from collectors.upgrades.obstacles import Result
from collectors.upgrades.preflight import (
    Outcome,
    Preflight,
    run_preflight,
    sources_of,
    unread_kinds,
)
from collectors.upgrades.rollups import prepare_rollups
from collectors.upgrades.sources import SOURCE_OF

# A verdict with warnings or waivers is still good news, which a doubt must be able to void.
TONES = {
    Outcome.BLOCKED: Tone.BAD,
    Outcome.UNKNOWN: Tone.UNKNOWN,
    Outcome.WAIVED: Tone.OK,
    Outcome.READY: Tone.OK,
    Outcome.THERE: Tone.NONE,
}
_SEVERITIES = {Result.BLOCK: Severity.ERROR, Result.WARN: Severity.WARNING}


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    return {facts.cluster.pk: _judgement(run_preflight(facts)) for facts in facts_of(clusters)}


def _judgement(preflight: Preflight) -> Judgement:
    url = f"/upgrades/clusters/{preflight.facts.cluster.name}/"
    applying = [each for each in preflight.checks if each.result is not Result.NOT_APPLICABLE]
    blockers, warnings = preflight.count(Result.BLOCK), preflight.count(Result.WARN)
    is_whole = not any(each.result is Result.UNKNOWN or each.doubts for each in applying)
    counts = {Result.BLOCK.value: blockers, Result.WARN.value: warnings}
    return Judgement(
        Summary(
            TONES[preflight.outcome],
            capfirst(preflight.headline),
            url,
            _detail(preflight),
            blockers,
        ),
        list(_problems(preflight, url)),
        sources=list(dict.fromkeys(it for each in applying for it in sources_of(each.check))),
        valid_until=min(_unaided_changes(preflight)),
        figures={name: count for name, count in counts.items() if count or is_whole},
        can_close=partial(_was_checked, *_blind_spots(preflight)),
        store=prepare_rollups(preflight),
    )


def _detail(preflight: Preflight) -> str:
    if blocking := [item for item in preflight.items if item.result is Result.BLOCK]:
        return (
            blocking[0].obstacle.title if len(blocking) == 1 else counted(len(blocking), "blocker")
        )
    if unknown := [each.check.title for each in preflight.checks if each.result is Result.UNKNOWN]:
        return (
            f"{counted(len(unknown), 'check')} not made"
            if unknown[1:]
            else f"{unknown[0]} not known"
        )
    warnings = preflight.count(Result.WARN)
    return counted(warnings, "warning") if warnings else ""


def _problems(preflight: Preflight, url: str) -> Iterator[Problem]:
    for each in preflight.checks:
        for item in each.items:
            obstacle, rule = item.obstacle, item.obstacle.rule
            if item.result in _SEVERITIES and not rule.is_reported_elsewhere:
                yield Problem(
                    *(each.check.name, obstacle.kind, obstacle.namespace, obstacle.name),
                    key=f"{rule.name} {obstacle.key}",
                    severity=Severity.INFO if rule.is_routine else _SEVERITIES[item.result],
                    title=obstacle.title,
                    message=obstacle.message,
                    fix=rule.fix,
                    url=f"{url}#{each.check.name}",
                    sources=sources_of(each.check),
                )


def _blind_spots(preflight: Preflight) -> tuple[set[str], set[tuple[str, str, str]]]:
    """Return the checks that lack their objects, and the objects that a check couldn't judge."""
    checks = {
        each.check.name
        for each in preflight.checks
        if each.result is not Result.NOT_APPLICABLE and unread_kinds(each.check, preflight.facts)
    }
    objects = {
        (each.check.name, item.obstacle.namespace, item.obstacle.name)
        for each in preflight.checks
        for item in each.items
        if item.result is Result.UNKNOWN and item.obstacle.kind != "Cluster"
    }
    return checks, objects


def _was_checked(checks: set[str], objects: set[tuple[str, str, str]], problem: Problem) -> bool:
    place = problem.check, problem.namespace, problem.name
    return problem.check not in checks and place not in objects


def _unaided_changes(preflight: Preflight) -> Iterator[datetime]:
    """Yield the times at which the answer for some destination can change with no new data."""
    # Support dates go by the day. Each cluster has its own minute, so that not all are due at once.
    # Those that get a new finding are due together, so that it makes one notification.
    facts = preflight.facts
    minute = (
        0 if support.changes_tomorrow(facts, preflight.route.running) else facts.cluster.pk % 60
    )
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    yield midnight + timedelta(days=1, minutes=minute)
    yield from (waiver.expires_at for waiver in facts.waivers.values())
    yield from unaided_changes(facts.removals)
    if changes_at := facts.removals.trust(tuple(set(SOURCE_OF.values()))).changes_at:
        yield changes_at
