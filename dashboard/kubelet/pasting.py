"""Pasted manifests, judged alone or as if they were applied to a cluster."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import yaml

from collectors.formats.decoding import dig
from collectors.formats.releases import Minor
from collectors.kubelet.assessing import Assessment
from collectors.kubelet.comparing import Change, changes
from collectors.kubelet.config.fields import NEWEST
from collectors.kubelet.config.openshift import openshift_of
from collectors.kubelet.linting import PLAIN, WRAPPED, check_in, scene_of
from collectors.manifests.linting import Input
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import Unreadable
from collectors.manifests.report import Effect, ManifestFinding, NotChecked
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


@dataclass
class Verdict:
    """`side_effects` are new findings on the cluster's other configs."""

    release: Minor
    configs: int
    lines: list[Line]
    problems: list[str]
    errors: int
    warnings: int
    not_checked: list[NotChecked]
    is_refused: bool = False
    side_effects: list[ManifestFinding] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    @property
    def openshift(self) -> Minor:
        return openshift_of(self.release)

    @property
    def nodes_rolled(self) -> int | None:
        """None if the size of one of the pools isn't known."""
        counts = [change.view.machines for change in self.changes]
        return None if None in counts else sum(filter(None, counts))


def judge_paste(text: str, release: Minor | None, cluster: Assessment | None) -> Verdict:
    release = release or (cluster.release if cluster else NEWEST)
    read = Input()
    read.add(text.encode(), PASTED)
    if len(read.manifests) > MAX_OBJECTS:
        problem = f"Paste at most {MAX_OBJECTS} objects. `watchkeeper lint` takes more."
        read = Input(unreadable=[Unreadable(PASTED, None, problem)])
    stored = {(one.kind, one.name): one for one in (cluster.manifests if cluster else ())}
    pasted = [_applied_over(one, stored.get((one.kind, one.name))) for one in read.manifests]
    replaced = {(one.kind, one.name) for one in pasted}
    others = [one for key, one in stored.items() if key not in replaced]
    all_pools = cluster is not None and cluster.has_all_pools
    after = scene_of([*others, *pasted], release, all_pools=all_pools)
    report = check_in([after], pasted, release)
    verdict = Verdict(
        release,
        sum((one.api_version, one.kind) in (WRAPPED, PLAIN) for one in pasted),
        _lines(text, report.findings, read),
        [error.problem for error in read.unreadable],
        report.count(Severity.ERROR),
        report.count(Severity.WARNING),
        report.not_checked,
    )
    verdict.is_refused = any(found.effect is Effect.REFUSED for found in report.findings)
    if cluster and not verdict.is_refused:
        before = scene_of(cluster.manifests, release, all_pools=all_pools)
        known = set(check_in([before], others, release).findings)
        found = check_in([after], others, release).findings
        verdict.side_effects = [finding for finding in found if finding not in known]
        verdict.changes = [one for one in changes(before, after) if not one.view.pool.assumed]
    return verdict


def as_yaml(config: Manifest) -> str:
    """A stored config as a person would edit it."""
    metadata = {"name": config.name}
    body = {"apiVersion": config.api_version, "kind": config.kind, "metadata": metadata}
    return yaml.safe_dump(
        body | {"spec": config.body.get("spec")}, sort_keys=False, allow_unicode=True
    )


def _applied_over(manifest: Manifest, stored: Manifest | None) -> Manifest:
    """An edit keeps the object's place in its pool's order, its owner, and a pool's status."""
    if stored is None:
        return manifest
    typed = dig(manifest.body, "metadata")
    metadata = stored.body["metadata"] | (typed if isinstance(typed, dict) else {})
    for part in "annotations", "labels":
        both = (dig(one.body, "metadata", part) for one in (stored, manifest))
        metadata[part] = {k: v for it in both if isinstance(it, dict) for k, v in it.items()}
    return replace(manifest, body=stored.body | manifest.body | {"metadata": metadata})


def _lines(text: str, findings: Sequence[ManifestFinding], read: Input) -> list[Line]:
    # YAML ends a line at these too, and the numbers must match its own.
    texts = text.translate(dict.fromkeys(map(ord, "\r\x85\u2028\u2029"), "\n")).rstrip().split("\n")
    found, problems = defaultdict(list), defaultdict(list)
    for finding in findings:
        found[finding.line].append(finding)
    for error in read.unreadable:
        problems[min(error.line or 1, len(texts))].append(error.problem)
    return [Line(n, line, found[n], problems[n]) for n, line in enumerate(texts, start=1)]
