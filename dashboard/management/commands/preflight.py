"""`watchkeeper preflight` prints each cluster's checklist, and exits with the worst one's code."""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from collectors.formats.formatting import counted
from collectors.upgrades.by_hand import tasks_for
from collectors.upgrades.obstacles import Result
from collectors.upgrades.preflight import CheckResult, Preflight
from collectors.upgrades.route import parse_destination
from dashboard.management.verdicts import VerdictCommand, captured
from dashboard.upgrades.api.preflight import PreflightItem, preflight_item
from dashboard.upgrades.queries import preflights
from dashboard.upgrades.report import HEADINGS, route_in_words, waiver_in_words
from dashboard.web.paging import Page

ITEMS_OF_A_CHECK = 20


class Command(VerdictCommand):
    help = (
        "Say whether an upgrade will finish, and what to do first. "
        "Exits 0 if ready, 3 if blocked, 4 if unknown."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_options(parser, parse_destination, "1.35, 4.20 or 4.16.32")

    def handle(self, *args: Any, cluster: str | None, **options: Any) -> None:
        items, verdicts = [], []
        for preflight in preflights(self.choose(cluster), options["target"]):
            if options["json"]:
                items.append(preflight_item(preflight))
            else:
                self.print_lines(_lines(preflight))
            verdicts += [] if preflight.route.is_past else [preflight.verdict]
        if options["json"]:
            page = Page[PreflightItem](items=items, next=None)
            self.stdout.write(page.model_dump_json(indent=2, ensure_ascii=True))
        self.exit_by_worst(verdicts)


def _lines(preflight: Preflight) -> Iterator[str]:
    cluster, route, warnings = (
        preflight.facts.cluster,
        preflight.route,
        preflight.count(Result.WARN),
    )
    with_warnings = f", with {counted(warnings, 'warning')}" * bool(warnings)
    yield f"{cluster}: {preflight.headline}{with_warnings}{captured(cluster)}"
    if not route.hops:
        yield f"  {preflight.checks[0].reason}"
        return
    yield f"  {'route':<8} {route_in_words(route)}"
    for result in HEADINGS:
        for each in preflight.checks:
            if each.result is result:
                yield from _check(each)
    for task, hop in tasks_for(preflight.facts, route):
        yield f"  {'by hand':<8} {task.title}, before {hop}: {task.command}"


def _check(each: CheckResult) -> Iterator[str]:
    word = "n/a" if each.result is Result.NOT_APPLICABLE else each.result
    said = " ".join(each.doubts) if each.items else each.reason
    yield f"  {word:<8} {each.check.name}{': ' * bool(said)}{_on_one_line(said)}"
    for item in each.items[:ITEMS_OF_A_CHECK]:
        obstacle, waiver = item.obstacle, item.waiver
        place = f"{obstacle.kind} {obstacle.object}, before {item.hop}"
        yield f"    {item.result:<7} {obstacle.title} ({place})"
        yield f"{'':12}{_on_one_line(obstacle.message)}"
        if waiver:
            yield f"{'':12}{waiver_in_words(waiver)}"
        else:
            yield f"{'':12}Fix: {obstacle.rule.fix}"
    if (more := len(each.items) - ITEMS_OF_A_CHECK) > 0:
        yield f"    and {more:,} more, which --json lists"


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
