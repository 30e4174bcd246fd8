import signal
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db import OperationalError
from rich.console import Console
from rich.progress import Progress, TaskID

from collectors.clusters.names import valid_name
from collectors.files import options as checks
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.limits import Refused
from collectors.files.summary import Summary
from collectors.files.target import Target
from dashboard.config.terminal import printable
from dashboard.management.arguments import explaining
from dashboard.management.base import DataCommand


class Command(DataCommand):
    help = "Read must-gathers, kubectl dumps and audit logs into a cluster."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths",
            nargs="+",
            metavar="PATH",
            help="a file, folder or archive; - is standard input",
        )
        parser.add_argument(
            "--cluster",
            required=True,
            type=explaining(valid_name),
            metavar="NAME",
            help="a new name creates a snapshot",
        )
        parser.add_argument(
            "--cluster-version",
            default="",
            type=explaining(checks.cluster_version),
            metavar="V",
            help="Kubernetes (1.26) or OpenShift (4.13); default: as the files say",
        )
        parser.add_argument(
            "--at",
            type=explaining(checks.capture_time),
            metavar="TIME",
            help="when the files were captured; default: a must-gather's timestamp, "
            "or the newest time in them",
        )

    def handle(self, *args: Any, paths: list[str], **options: Any) -> None:
        if "-" in paths and sys.stdin.isatty():
            raise CommandError("- reads standard input, so pipe something in.", returncode=2)
        target = Target(options["cluster"], options["cluster_version"])
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with _Bars() as bars:
                summary = ingest(target, list(map(Input.at, paths)), options["at"], bars.show)
        except Refused as refused:
            raise CommandError("\n  ".join(map(printable, refused.lines))) from None
        except OperationalError as error:
            raise CommandError(f"The database can't be written: {error}") from None
        except KeyboardInterrupt:
            raise CommandError("Stopped. The same command can safely be run again.") from None
        for line in _describe(target, summary):
            self.stdout.write(printable(line))


class _Bars(Progress):
    """On standard error, and only in a terminal."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        super().__init__(console=console, transient=True, disable=not console.is_terminal)
        self.stages: dict[str, TaskID] = {}

    def show(self, stage: str, done: int, total: int) -> None:
        if stage not in self.stages:
            self.stages[stage] = self.add_task(stage, total=total or None)
        self.update(self.stages[stage], completed=done)


def _describe(target: Target, summary: Summary) -> list[str]:
    cluster = target.cluster
    about = ["a new snapshot" if target.created else "a snapshot"] if cluster.is_snapshot else []
    if cluster.openshift_version:
        about.append(f"OpenShift {cluster.openshift_version}")
    about.append(f"Kubernetes {cluster.minor or 'version unknown (see --cluster-version)'}")
    lines = [f"{cluster.name}: {', '.join(about)}", summary.capture, ""]
    width = max(len(title) for title, _, _ in summary.rows)
    lines.append(f"{'':{width}}  {'Stored':>10}  Already there")
    lines += [f"{title:{width}}  {new:10,}  {known:13,}" for title, new, known in summary.rows]
    for heading, entries in ("Skipped:", summary.skips), ("Couldn't be read:", summary.faults):
        if entries:
            lines += ["", heading, *(f"  {entry}" for entry in entries)]
    return lines
