"""The `readiness` command prints each cluster's verdict, and exits with the worst one's code."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError

from collectors.clusters.models import Cluster
from collectors.formats.formatting import counted
from collectors.removals.readiness.rules import Verdict
from collectors.removals.target import parse_target
from dashboard.config.terminal import printable
from dashboard.management.arguments import explaining
from dashboard.management.base import DataCommand
from dashboard.removals.api import ReadinessItem, readiness_item
from dashboard.removals.queries import Assessed, assessed
from dashboard.web.paging import Page

EXIT_CODES = {Verdict.READY: 0, Verdict.BLOCKED: 3, Verdict.UNKNOWN: 4}


class Command(DataCommand):
    help = (
        "Say whether removed APIs or OpenShift's gates block an upgrade. "
        "Exits 0 if ready, 3 if blocked, 4 if unknown."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--cluster", help="default: every cluster")
        parser.add_argument(
            "--target", type=explaining(parse_target), help="1.26 or 4.13; default: the next minor"
        )
        parser.add_argument("--json", action="store_true", help="print the API's readiness list")

    def handle(self, *args: Any, cluster: str | None, **options: Any) -> None:
        clusters = (
            Cluster.objects.all() if cluster is None else Cluster.objects.filter(name=cluster)
        )
        rows = assessed(clusters, options["target"])
        if cluster is not None and not rows:
            raise CommandError(printable(f"There is no cluster named “{cluster}”."))
        if options["json"]:
            page = Page[ReadinessItem](items=list(map(readiness_item, rows)), next=None)
            self.stdout.write(page.model_dump_json(indent=2, ensure_ascii=True))
        else:
            for line in (line for row in rows for line in _lines(row)):
                self.stdout.write(printable(line))
        if not rows:
            self.stderr.write("There is no cluster. `watchkeeper connect` or `ingest` adds one.")
        # A cluster that is past the target has no such upgrade ahead, and holds up no other.
        verdicts = (row.readiness.verdict for row in rows if not row.readiness.is_past)
        if code := EXIT_CODES[min(verdicts, key=lambda it: it.rank, default=Verdict.UNKNOWN)]:
            sys.exit(code)


def _lines(row: Assessed) -> Iterator[str]:
    cluster, readiness = row
    captured = f" (a snapshot from {cluster.now():%Y-%m-%d %H:%M} UTC)" * bool(cluster.captured_at)
    yield f"{cluster}: {readiness.headline}{captured}"
    for reason in readiness.explanation:
        yield f"  - {' '.join(reason.split())}"
    for use in readiness.in_use:
        yield f"  {use.api}: {use.advice.text}"
        for caller in use.callers:
            who = f"{caller.user} ({caller.owner})" if caller.user else caller.name
            yield f"    {caller.standing:<9} {who}, {counted(caller.requests, 'request')}"
