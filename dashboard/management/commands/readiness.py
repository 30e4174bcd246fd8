"""The `readiness` command prints each cluster's verdict, and exits with the worst one's code."""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from collectors.formats.formatting import counted
from collectors.removals.target import parse_target
from dashboard.management.verdicts import VerdictCommand, captured
from dashboard.removals.api.readiness import ReadinessItem, readiness_item
from dashboard.removals.queries import Assessed, assessed
from dashboard.web.paging import Page

SCOPE = "This covers removed APIs and OpenShift's gates. `watchkeeper preflight` checks the rest."


class Command(VerdictCommand):
    help = f"Exits 0 if an upgrade is ready, 3 if blocked, 4 if unknown. {SCOPE}"

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_options(parser, parse_target, "1.26 or 4.13")

    def handle(self, *args: Any, cluster: str | None, **options: Any) -> None:
        rows = assessed(self.choose(cluster), options["target"])
        if options["json"]:
            page = Page[ReadinessItem](items=list(map(readiness_item, rows)), next=None)
            self.stdout.write(page.model_dump_json(indent=2, ensure_ascii=True))
        elif rows:
            self.print_lines([*(line for row in rows for line in _lines(row)), SCOPE])
        self.exit_by_worst(row.readiness.verdict for row in rows if not row.readiness.is_past)


def _lines(row: Assessed) -> Iterator[str]:
    cluster, readiness = row
    yield f"{cluster}: {readiness.headline}{captured(cluster)}"
    for reason in readiness.explanation:
        yield f"  - {' '.join(reason.split())}"
    for use in readiness.in_use:
        yield f"  {use.api}: {use.advice.text}"
        for caller in use.callers:
            who = f"{caller.user} ({caller.owner})" if caller.user else caller.name
            yield f"    {caller.standing:<9} {who}, {counted(caller.requests, 'request')}"
