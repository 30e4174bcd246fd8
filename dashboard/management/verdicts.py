"""`readiness` and `preflight` share their options, choice of clusters and exit codes."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable

from django.core.management import CommandError

from collectors.clusters.models import Cluster
from collectors.clusters.names import stored_name
from collectors.removals.readiness.rules import Verdict
from dashboard.config.terminal import printable
from dashboard.management.arguments import explaining
from dashboard.management.base import DataCommand

EXIT_CODES = {Verdict.READY: 0, Verdict.BLOCKED: 3, Verdict.UNKNOWN: 4}


class VerdictCommand(DataCommand):
    def add_options(
        self, parser: ArgumentParser, parse: Callable[[str], object], examples: str
    ) -> None:
        parser.add_argument("--cluster", help="default: every cluster")
        parser.add_argument(
            "--target", type=explaining(parse), help=f"{examples}; default: the next minor"
        )
        parser.add_argument("--json", action="store_true", help="print the API's list")

    def choose(self, name: str | None) -> list[Cluster]:
        everyone = Cluster.objects.all()
        clusters = list(everyone if name is None else everyone.filter(name=stored_name(name)))
        if name is not None and not clusters:
            raise CommandError(printable(f"There is no cluster named “{name}”."))
        if not clusters:
            self.stderr.write("There is no cluster. `watchkeeper connect` or `ingest` adds one.")
        return clusters

    def print_lines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.stdout.write(printable(line))

    def exit_by_worst(self, verdicts: Iterable[Verdict]) -> None:
        """Leave out a cluster that is past the target, as it should hold up no other."""
        if code := EXIT_CODES[min(verdicts, key=lambda it: it.rank, default=Verdict.UNKNOWN)]:
            sys.exit(code)


def captured(cluster: Cluster) -> str:
    """Return the words that follow a snapshot's verdict."""
    is_dated = cluster.is_snapshot and cluster.captured_at
    return f" (a snapshot from {cluster.now():%Y-%m-%d %H:%M} UTC)" if is_dated else ""
