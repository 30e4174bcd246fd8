"""`watchkeeper lint` checks manifests for faulty kubelet configs and for removed APIs."""

import json
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from collectors.formats.formatting import counted
from collectors.formats.releases import Minor, parse_release
from collectors.kubelet.checker.manifests import check_kubelets
from collectors.manifests.linting import Check, Input, lint, read_paths
from collectors.manifests.report import ManifestFinding, Report
from collectors.removals.lint import check_apis
from collectors.subjects.judgement import Severity
from dashboard.config.terminal import printable
from dashboard.management.arguments import explaining

CHECKS: list[Check] = [check_kubelets, check_apis]

UNREADABLE, FAILED = 1, 3


class Command(BaseCommand):
    help = (
        "Check manifests for faulty kubelet configs and removed APIs. "
        "Exits 3 on an error finding, and 1 if some input can't be read."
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
        parser.add_argument("--json", action="store_true", help="print the findings as JSON")

    def handle(self, *args: Any, paths: list[str], release: Minor | None, **options: Any) -> None:
        read = read_paths(paths)
        report = lint(read.manifests, CHECKS, release)
        if options["json"]:
            self.show_json(report.findings)
        else:
            for finding in report.findings:
                self.show(finding)
        # With --json, standard output holds the list alone.
        notes = self.stderr if options["json"] else self.stdout
        for item in report.not_checked:
            line = f"{item.file}: not checked: {item.object} [{item.rule}] {item.reason}"
            notes.write(printable(line), style_func=str)
        for error in read.unreadable:
            self.stderr.write(printable(str(error)))
        notes.write(_totals(report, read), style_func=str)
        if read.unreadable:
            sys.exit(UNREADABLE)
        if report.count(Severity.ERROR) or (options["strict"] and report.findings):
            sys.exit(FAILED)

    def show_json(self, findings: list[ManifestFinding]) -> None:
        """Write the list piece by piece, as the whole text would double the memory in use."""
        encoder = json.JSONEncoder(
            indent=2, default=lambda it: {"file": it.file, "line": it.line, **it.as_item()}
        )
        for piece in encoder.iterencode({"items": findings, "next": None}):
            self.stdout.write(piece, ending="")
        self.stdout.write()

    def show(self, finding: ManifestFinding) -> None:
        """The first line has the form that editors and CI logs turn into a link."""
        paint = self.style.ERROR if finding.severity is Severity.ERROR else self.style.WARNING
        place = printable(f"{finding.file}:{finding.line}:")
        what = printable(f"{finding.object} {finding.field} [{finding.rule}]")
        self.stdout.write(f"{place} {paint(f'{finding.severity} ({finding.effect}):')} {what}")
        for line in finding.message, f"Fix: {finding.advice}":
            self.stdout.write(f"    {printable(line)}")


def _totals(report: Report, read: Input) -> str:
    errors = counted(report.count(Severity.ERROR), "error")
    warnings = counted(report.count(Severity.WARNING), "warning")
    totals = f"{errors} and {warnings} in {counted(len(read.manifests), 'object')}."
    return f"{totals} Some input couldn't be read." if read.unreadable else totals
