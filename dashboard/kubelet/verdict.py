"""This checks a pasted config, and gathers the findings by line for the checker page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.kubelet.checker.look_alikes import PLAIN, WRAPPED
from collectors.kubelet.checker.manifests import check_manifests, layout_of
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.config.template import openshift_of
from collectors.kubelet.inventory import Inventory
from collectors.kubelet.preview import PoolOutcome, Preview
from collectors.manifests.linting import Input
from collectors.manifests.reading import Unreadable
from collectors.manifests.report import Effect, ManifestFinding, Report
from collectors.subjects.judgement import Severity

PASTED = "pasted"
MAX_OBJECTS = 200


class Line(NamedTuple):
    number: int
    text: str
    findings: Sequence[ManifestFinding]
    problems: Sequence[str]

    @property
    def tone(self) -> str:
        severities = {finding.severity for finding in self.findings}
        return "bad" if self.problems or Severity.ERROR in severities else "warn" * bool(severities)


@dataclass(frozen=True)
class Verdict:
    release: Minor
    config_count: int
    lines: list[Line]
    is_unreadable: bool
    report: Report
    # These two are empty unless the text was checked against a cluster.
    side_effects: Sequence[ManifestFinding]
    outcomes: Sequence[PoolOutcome]

    @property
    def openshift(self) -> Minor:
        return openshift_of(self.release)

    @property
    def errors(self) -> int:
        return self.report.count(Severity.ERROR)

    @property
    def warnings(self) -> int:
        return self.report.count(Severity.WARNING)

    @property
    def refused(self) -> list[str]:
        return sorted({it.object for it in self.report.findings if it.effect is Effect.REFUSED})

    @property
    def is_blocked(self) -> bool:
        return any(outcome.is_blocked for outcome in self.outcomes)

    @property
    def is_all_blocked(self) -> bool:
        """Say whether every pool that would change has to be unblocked first."""
        return all(change.is_blocked for change in self.changes)

    @property
    def changes(self) -> list[PoolOutcome]:
        return [outcome for outcome in self.outcomes if outcome.fields]

    @property
    def nodes_rebooted(self) -> int | None:
        """Return None if the size of one of the changed pools isn't known."""
        counts = [change.state.machines for change in self.changes]
        return None if None in counts else sum(filter(None, counts))


def check_paste(text: str, release: Minor | None, inventory: Inventory | None) -> Verdict:
    read = Input()
    read.add(text.encode(), PASTED)
    if len(read.manifests) > MAX_OBJECTS:
        problem = f"Paste at most {MAX_OBJECTS} objects. `watchkeeper lint` takes more."
        read = Input(unreadable=[Unreadable(PASTED, None, problem)])
    if inventory:
        preview = Preview(inventory, read.manifests, release)
        release, report = preview.release, preview.report
        side_effects, outcomes = preview.side_effects, preview.outcomes
    else:
        release, side_effects, outcomes = release or NEWEST, [], []
        report = check_manifests(read.manifests, [layout_of(read.manifests, release)], release)
    config_count = sum(one.type in (WRAPPED, PLAIN) for one in read.manifests)
    lines = _lines(text, report.findings, read)
    return Verdict(
        release, config_count, lines, bool(read.unreadable), report, side_effects, outcomes
    )


def _lines(text: str, findings: Sequence[ManifestFinding], read: Input) -> list[Line]:
    # YAML ends a line at these too, and the numbers must match its own.
    texts = text.translate(dict.fromkeys(map(ord, "\r\x85\u2028\u2029"), "\n")).rstrip().split("\n")
    found, problems = defaultdict(list), defaultdict(list)
    for finding in findings:
        found[finding.line].append(finding)
    for error in read.unreadable:
        problems[min(error.line or 1, len(texts))].append(error.problem)
    return [Line(n, line, found[n], problems[n]) for n, line in enumerate(texts, start=1)]
