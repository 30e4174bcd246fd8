"""The `ingest` command reads files into a cluster, and prints a summary."""

import signal
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db import OperationalError

from collectors.clusters.models import Cluster
from collectors.clusters.names import valid_name
from collectors.clusters.trust import with_sources
from collectors.files import options as checks
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.limits import Refused
from collectors.files.summary import Summary
from collectors.files.target import Target
from collectors.findings.answers import answers_for
from collectors.subjects.registry import subjects
from collectors.subjects.summary import Tone
from dashboard.config.terminal import printable
from dashboard.management.arguments import explaining
from dashboard.management.base import DataCommand
from dashboard.management.progress import progress_bars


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
            with progress_bars() as show:
                summary = ingest(target, list(map(Input.at, paths)), options["at"], show)
        except Refused as refused:
            raise CommandError("\n  ".join(map(printable, refused.lines))) from None
        except OperationalError as error:
            raise CommandError(f"The database can't be written: {error}") from None
        except KeyboardInterrupt:
            raise CommandError(
                "Stopped before the end. Run the same command again to read it all."
            ) from None
        for line in _describe(target, summary, in_full=options["verbosity"] > 1):
            self.stdout.write(printable(line))


def _describe(target: Target, summary: Summary, *, in_full: bool) -> list[str]:
    """Lead with what the cluster's data now shows, and end with what was left out."""
    (cluster,) = with_sources([target.cluster])
    sections = [
        [_headline(cluster, is_new=target.created), summary.capture, *_answers(cluster)],
        _table(summary.rows),
        summary.warnings,
        _indented("Couldn't be read:", summary.faults),
        _indented("Still read in part:", summary.earlier_doubts),
    ]
    if totals := summary.skip_totals:
        listed = summary.skips if in_full else summary.notable_skips
        hint = "" if listed == summary.skips else " (-v 2 lists them all)"
        sections.append([f"Skipped: {totals}{hint}", *(f"  {line}" for line in listed)])
    return [line for section in sections if section for line in ("", *section)][1:]


def _headline(cluster: Cluster, *, is_new: bool) -> str:
    about = ["a new snapshot" if is_new else "a snapshot"] if cluster.is_snapshot else []
    if cluster.openshift_version:
        about.append(f"OpenShift {cluster.openshift_version}")
    about.append(f"Kubernetes {cluster.minor or 'version unknown (see --cluster-version)'}")
    return f"{cluster.name}: {', '.join(about)}"


def _answers(cluster: Cluster) -> list[str]:
    titles = {name: subject.column or subject.title for name, subject in subjects.items()}
    summaries = {name: it.summary for name, it in answers_for([cluster])[cluster.pk].items()}
    return [
        f"  {titles[name]}: {it.text}{f' ({it.detail})' if it.detail else ''}"
        for name, it in sorted(summaries.items(), key=lambda pair: -pair[1].tone)
        if it.tone != Tone.NONE
    ]


def _table(rows: list[tuple[str, int, int]]) -> list[str]:
    width = max(len(title) for title, _, _ in rows)
    heading = f"{'':{width}}  {'Stored':>10}  Already there"
    return [heading, *(f"{title:{width}}  {new:10,}  {known:13,}" for title, new, known in rows)]


def _indented(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f"  {line}" for line in lines)] if lines else []
