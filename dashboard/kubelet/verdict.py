"""This checks pasted manifests, and gathers the findings by line for the checker page."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from collectors.formats.decoding import dig
from collectors.formats.releases import Minor
from collectors.kubelet.checker.clusters import MACHINES, POOL, selects_own_pools
from collectors.kubelet.checker.registration import hold
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.config.template import openshift_of
from collectors.kubelet.inventory import Inventory
from collectors.kubelet.preview import PoolOutcome, Preview
from collectors.manifests.checkers import Linter
from collectors.manifests.input import Input, Outcome
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import Unreadable, as_stream
from collectors.manifests.releases import release_of
from collectors.manifests.report import Effect, ManifestFinding, Report
from collectors.manifests.silencing import Silenced
from collectors.manifests.splitting import LINE_BREAKS
from collectors.subjects.judgement import Severity

PASTED = "pasted"
MAX_OBJECTS = 200


class Line(NamedTuple):
    number: int
    text: str
    findings: Sequence[ManifestFinding]
    problems: Sequence[str]
    silenced: Sequence[Silenced]

    @property
    def tone(self) -> str:
        severities = {finding.severity for finding in self.findings}
        return "bad" if self.problems or Severity.ERROR in severities else "warn" * bool(severities)


@dataclass(frozen=True)
class Verdict:
    # This is None for the newest that is known.
    release: Minor | None
    # This counts the KubeletConfigs that were checked against a cluster.
    config_count: int
    lines: list[Line]
    is_unreadable: bool
    report: Report
    # These three are empty unless the text was checked against a cluster.
    refused: list[str]
    side_effects: Sequence[ManifestFinding]
    outcomes: Sequence[PoolOutcome]

    @property
    def openshift(self) -> Minor:
        return openshift_of(self.release or NEWEST)

    @property
    def errors(self) -> int:
        return self.report.count(Severity.ERROR)

    @property
    def warnings(self) -> int:
        return self.report.count(Severity.WARNING)

    @property
    def faulty_lines(self) -> list[int]:
        return [line.number for line in self.lines if line.tone]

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
    documents: list[list[Manifest]] = []
    read = Input(documents.append)
    read.read(as_stream(text.encode()), PASTED)
    if read.outcome.objects > MAX_OBJECTS:
        problem = f"Paste at most {MAX_OBJECTS} objects. `watchkeeper lint` takes more."
        documents, read = [], Input(documents.append)
        read.outcome.unreadable.append(Unreadable(PASTED, None, problem))
    applied = [one for each in documents for one in each if inventory and _is_previewed(one)]
    preview = Preview(inventory, applied, release) if inventory else None
    release = release or (release_of(inventory.cluster) if inventory else None)
    linter = Linter(release)
    for manifests in documents:
        linter.add([one for one in manifests if one not in applied])
    report = linter.finish()
    report.extend(preview.report if preview else Report())
    outcome = read.finish(report)
    return Verdict(
        release,
        sum(map(selects_own_pools, applied)),
        _lines(text, outcome),
        bool(outcome.unreadable),
        outcome.report,
        _refused(preview.report) if preview else [],
        preview.side_effects if preview else [],
        preview.outcomes if preview else [],
    )


def _refused(report: Report) -> list[str]:
    return sorted({it.object for it in report.findings if it.effect is Effect.REFUSED})


def _is_previewed(manifest: Manifest) -> bool:
    """A config is checked against the cluster only if all of it is known."""
    context = manifest.context
    is_literal = not (context.templated or context.has_gaps)
    if not context.within:
        return hold(manifest) is not None and (is_literal or manifest.type in MACHINES)
    is_whole_pool = manifest.type == POOL and dig(manifest.body, "spec", "machineConfigSelector")
    return is_literal and bool(selects_own_pools(manifest) or is_whole_pool)


def _lines(text: str, outcome: Outcome) -> list[Line]:
    # The numbers must match YAML's own.
    texts = re.split(f"[\r{LINE_BREAKS}]", text.rstrip())
    found, problems, silenced = defaultdict(list), defaultdict(list), defaultdict(list)
    for finding in outcome.report.findings:
        found[finding.line].append(finding)
    for each in outcome.silenced:
        silenced[each.finding.line].append(each)
    for error in outcome.unreadable:
        problems[min(error.line or 1, len(texts))].append(error.problem)
    numbered = enumerate(texts, start=1)
    return [Line(n, line, found[n], problems[n], silenced[n]) for n, line in numbered]
