"""`watchkeeper lint` checks manifests for faulty kubelet configs and for removed APIs."""

import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from collectors.formats.releases import Minor, parse_release
from collectors.manifests.linting import lint_paths
from collectors.subjects.judgement import Severity
from dashboard.management.arguments import explaining
from dashboard.management.lint_formats import FORMATS

UNREADABLE, FAILED = 1, 3


class Command(BaseCommand):
    help = (
        "Check manifests, and the objects inside them, for faulty kubelet configs and removed "
        "APIs. Exits 3 on an error finding, and 1 if some input can't be read."
    )
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder, or -")
        parser.add_argument(
            "--release",
            type=explaining(parse_release),
            metavar="V",
            help="1.26 or 4.13; default: the newest known",
        )
        parser.add_argument("--strict", action="store_true", help="exit 3 on a warning too")
        parser.add_argument(
            "--exclude",
            action="append",
            default=[],
            metavar="GLOB",
            help="leave out the files and folders that match; may be repeated",
        )
        parser.add_argument(
            "--kustomize",
            default="",
            metavar="PROGRAM",
            help="build each kustomization with kustomize, kubectl or oc, and check the result",
        )
        formats = parser.add_mutually_exclusive_group()
        formats.add_argument("--format", choices=FORMATS, help="default: text")
        formats.add_argument("--json", action="store_true", help="the same as --format json")

    def handle(self, *args: Any, paths: list[str], release: Minor | None, **options: Any) -> None:
        outcome = lint_paths(paths, release, options["exclude"], options["kustomize"])
        chosen = FORMATS["json" if options["json"] else options["format"] or "text"]
        for piece in chosen.output(outcome):
            self.stdout.write(piece, ending="")
        self.stdout.flush()
        for piece in chosen.remarks(outcome):
            self.stderr.write(piece, style_func=str, ending="")
        if outcome.unreadable:
            sys.exit(UNREADABLE)
        if outcome.report.count(Severity.ERROR) or (options["strict"] and outcome.report.findings):
            sys.exit(FAILED)
