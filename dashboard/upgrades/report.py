"""This writes a cluster's checklist as Markdown, to paste into a change ticket."""

import re
from collections.abc import Iterator

from collectors.objects.kinds import CLUSTER_VERSION
from collectors.removals.models import Waiver
from collectors.upgrades.by_hand import tasks_for
from collectors.upgrades.obstacles import Result
from collectors.upgrades.offers import newest_offers, offers_in
from collectors.upgrades.preflight import CheckResult, Item, Preflight
from collectors.upgrades.route import Route
from dashboard.web.markdown import as_text

# The page and the command use the same headings, in the same order.
HEADINGS = {
    Result.BLOCK: "Blocks",
    Result.WARN: "Warnings",
    Result.UNKNOWN: "Not known",
    Result.WAIVED: "Waived",
    Result.PASS: "Passed",
    Result.NOT_APPLICABLE: "Doesn't apply",
}


def route_in_words(route: Route) -> str:
    """Return text such as `4.16.27 → 4.18 (EUS to EUS, through 4.17) → 4.19`."""
    legs = (
        f"{leg[-1]} (EUS to EUS, through {leg[0]})" if leg[1:] else str(leg[0])
        for leg in route.legs
    )
    return " → ".join([str(route.running) if route.running.number else "an unknown release", *legs])


def waiver_in_words(waiver: Waiver) -> str:
    return f"Waived by {waiver.author} until {waiver.expires_at:%Y-%m-%d}: {waiver.reason}"


def markdown_report(preflight: Preflight) -> str:
    return "\n".join(_lines(preflight)) + "\n"


def _lines(preflight: Preflight) -> Iterator[str]:
    cluster, route = preflight.facts.cluster, preflight.route
    yield f"# Upgrade of {as_text(cluster.name)}: {preflight.headline}"
    basis = "From a snapshot captured" if cluster.captured_at and cluster.is_snapshot else "As of"
    yield f"\n{basis} {cluster.now():%Y-%m-%d %H:%M} UTC. Route: {route_in_words(route)}."
    for result, heading in HEADINGS.items():
        if checks := [each for each in preflight.checks if each.result is result]:
            yield f"\n## {heading}\n"
            for each in checks:
                yield from _check(each)
    if offers := offers_in(preflight.facts.one(CLUSTER_VERSION, "version")):
        yield "\n## Releases on offer\n"
        for offer in newest_offers(offers, str(route.destination)):
            risks = "".join(f" {risk.name}: {risk.message}" for risk in offer.risks)
            advice = "recommended" if offer.is_recommended else "not recommended"
            yield f"- {as_text(f'{offer.version} is {advice}.{risks}')}"
    if tasks := tasks_for(preflight.facts, route):
        yield "\n## Check by hand\n"
        for task, hop in tasks:
            yield f"- [ ] **{task.title}**, before {hop}. {task.why}"
            yield f"\n  ```\n  {task.command}\n  ```\n"


def _check(each: CheckResult) -> Iterator[str]:
    said = " ".join(each.doubts) if each.items else each.reason
    yield f"- **{each.check.title}**" + (f": {_with_code(said)}" if said else "")
    yield from map(_item, each.items)


def _item(item: Item) -> str:
    obstacle, waiver = item.obstacle, item.waiver
    place = f"{obstacle.kind} {obstacle.object}, before {item.hop}"
    parts = [as_text(f"{obstacle.title}: {place}. {obstacle.message}")]
    parts.append(f"Fix: {_with_code(obstacle.rule.fix)}")
    if waiver:
        parts.append(as_text(waiver_in_words(waiver)))
    box = "x" if item.result is Result.WAIVED else " "
    return f"  - [{box}] **{item.result}**: {' '.join(parts)}"


def _with_code(text: str) -> str:
    """Escape the text but for what is between backticks, so that a command can be copied."""

    def code(match: re.Match[str]) -> str:
        return "`" + re.sub(r"\\(.)", r"\1", match[1]) + "`"

    return re.sub(r"\\`([^`]+)\\`", code, as_text(text))
