"""Pages, routes and metrics read the stored answers here, with trust applied as of now."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import OperationalError
from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.clusters.trust import Doubt, Level, Trust, trust_in, with_sources
from collectors.findings.assessing import assess_due, due_assessments
from collectors.findings.models import GRACE, Assessment, Finding
from collectors.findings.validity import current, valid_among
from collectors.storage.bulk import ids_in
from collectors.subjects.registry import subjects, subjects_with_findings
from collectors.subjects.summary import Summary, Tone

log = logging.getLogger(__name__)

# A page spends about this long on assessments that are outdated, and says how many are left.
PAGE_SECONDS = 1.0
OUTDATED = Doubt(Level.STALE, "Not assessed yet", "This has not been assessed since it changed.")


@dataclass(frozen=True)
class Answer:
    """An answer is an assessment with trust applied. A zero is shown only on complete trust."""

    summary: Summary
    trust: Trust
    figures: dict[str, Any]

    def count(self, figure: str) -> int | None:
        """Return a figure that counts problems, or None if a zero would claim too much."""
        count: int = self.figures.get(figure, 0)
        return count if count or (figure in self.figures and self.trust.is_complete) else None


def bring_up_to_date(
    clusters: QuerySet[Cluster], *subject_names: str, seconds: float = float("inf")
) -> int:
    """Judge what is outdated, and return the number of clusters for which that is still to do.

    Call this before any query of assessments or findings. It does nothing while a worker keeps up.
    """
    chosen = [subjects[name] for name in subject_names or subjects]
    due_by = timezone.now() - GRACE
    try:
        return assess_due(clusters, chosen, due_by=due_by, seconds=seconds, leaves_backlog=True)
    except OperationalError as error:  # Pages stay readable while the disk is full.
        log.warning("The assessments couldn't be stored: %s", error)
        return len(set().union(*due_assessments(clusters, chosen, due_by).values()))


def answers_for(clusters: Sequence[Cluster], *subject_names: str) -> dict[int, dict[str, Answer]]:
    """Return the answers by cluster id and subject. The clusters come from `with_sources`."""
    names, by_id = subject_names or list(subjects), {cluster.pk: cluster for cluster in clusters}
    missing = Answer(Summary(Tone.UNKNOWN, "Unknown", detail=OUTDATED.brief), Trust([OUTDATED]), {})
    answers = {pk: dict.fromkeys(names, missing) for pk in by_id}
    rows = Assessment.objects.filter(cluster__in=ids_in(by_id), subject__in=names).exclude(text="")
    for row in rows.annotate(is_current=ExpressionWrapper(current(), BooleanField())):
        trust = trust_in(by_id[row.cluster_id], row.sources)
        if not row.is_current:
            trust = Trust([*trust.doubts, OUTDATED])
        answer = Answer(row.stored_summary.given(trust), trust, row.figures)
        answers[row.cluster_id][row.subject] = answer
    return answers


def in_doubt(*subject_names: str) -> Q:
    """Match the clusters that lack a current, fully trusted answer of these subjects, or of any."""
    doubts = Q()
    for name in subject_names or subjects:
        trusted = Assessment.objects.filter(current([subjects[name]]), trust_level=Level.COMPLETE)
        doubts |= ~Q(pk__in=trusted.values("cluster"))
    return doubts


def may_have_more_findings(clusters: QuerySet[Cluster], *subject_names: str) -> bool:
    """Say whether an answer is in doubt or is itself unknown, and so may hide a problem."""
    names = subject_names or subjects_with_findings()
    unknown = Assessment.objects.filter(subject__in=names, tone=Tone.UNKNOWN)
    return clusters.filter(in_doubt(*names) | Q(pk__in=unknown.values("cluster"))).exists()


@dataclass(frozen=True)
class Checked:
    """A finding, with the reason why it can't be confirmed now, if there is one."""

    finding: Finding
    doubt: str

    @property
    def is_confirmed(self) -> bool:
        return not self.doubt


def check_findings(findings: Iterable[Finding]) -> list[Checked]:
    """Apply trust to a page of findings, and load their clusters, in a fixed number of queries."""
    findings = list(findings)
    ids = {finding.cluster_id for finding in findings}
    sources = {name for finding in findings for name in finding.sources} or {"version"}
    loaded = with_sources(Cluster.objects.filter(pk__in=ids_in(ids)), *sources)
    clusters, up_to_date = {it.pk: it for it in loaded}, valid_among(ids, timezone.now() - GRACE)
    checked = []
    for finding in findings:
        if cluster := clusters.get(finding.cluster_id):
            finding.cluster, is_current = cluster, (cluster.pk, finding.subject) in up_to_date
            checked.append(Checked(finding, _doubt(finding, is_current)))
    return checked


def _doubt(finding: Finding, is_current: bool) -> str:
    if finding.until:
        return ""
    if brief := finding.trust.brief:
        return brief
    if not is_current:
        return OUTDATED.brief
    return "" if finding.was_confirmed else "No recent evidence either way"
