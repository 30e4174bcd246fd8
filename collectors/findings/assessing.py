"""This runs the subjects' judges over the clusters whose assessments are missing or due."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from django.db import DatabaseError, transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from collectors.clusters.models import Cluster, Heartbeat
from collectors.clusters.trust import with_sources
from collectors.findings.models import GRACE, Assessment, Assessor, Finding
from collectors.findings.staleness import expect_staleness, mark_stale_clusters, turned_stale_by
from collectors.findings.store import store_findings, summary_fields, unread_sources
from collectors.findings.validity import rules_of, valid_among, valid_at
from collectors.storage.bulk import chunks
from collectors.storage.database import Pause
from collectors.subjects.judgement import Judgement
from collectors.subjects.registry import Subject, subjects
from collectors.subjects.summary import Summary, Tone

log = logging.getLogger(__name__)

CLUSTERS_AT_ONCE = 50
# About this many clusters can be judged in a second, on a busy host.
CLUSTERS_A_SECOND = 10
ROUND_EVERY = timedelta(seconds=5)
RETRY_AFTER = timedelta(minutes=5)


def run_assessor(job: Assessor) -> None:
    assess_due(Cluster.objects.all(), seconds=60)
    job.finish(timezone.now() + ROUND_EVERY)


def assess_cluster(cluster: Cluster) -> None:
    """Judge those of one cluster's subjects that are due."""
    valid = valid_among([cluster.pk], timezone.now())
    if due := {name: {cluster.pk} for name in subjects if (cluster.pk, name) not in valid}:
        _assess(due)


def assess_due(
    clusters: QuerySet[Cluster],
    chosen: Iterable[Subject] | None = None,
    *,
    due_by: datetime | None = None,
    seconds: float = float("inf"),
    leaves_backlog: bool = False,
) -> int:
    """Judge these clusters where it is due, and return how many there was no time for.

    With `leaves_backlog`, none is judged if a worker is running and they don't all fit in the time.
    """
    deadline, pause = time.monotonic() + seconds, Pause()
    chosen, due_by = list(chosen or subjects.values()), due_by or timezone.now()
    due = due_assessments(clusters, chosen, due_by)
    if any(due.values()) and mark_stale_clusters():
        due = due_assessments(clusters, chosen, due_by)
    waiting = sorted(set().union(*due.values()))
    left, fitting = len(waiting), max(1, seconds * CLUSTERS_A_SECOND)
    if leaves_backlog and left > fitting and Heartbeat.is_worker_running():
        return left
    for batch in chunks(waiting, int(min(CLUSTERS_AT_ONCE, fitting))):
        _assess({name: ids.intersection(batch) for name, ids in due.items()})
        left -= len(batch)
        if time.monotonic() > deadline:
            break
        pause.if_due()
    return left


def due_assessments(
    clusters: QuerySet[Cluster], chosen: Sequence[Subject], due_by: datetime
) -> dict[str, set[int]]:
    """Return, for each subject, the ids of the clusters that have no valid assessment of it."""
    few = dict(clusters.order_by().values_list("pk", "visit__stale_at")[: CLUSTERS_AT_ONCE + 1])
    if len(few) <= CLUSTERS_AT_ONCE:
        stale = {pk for pk, stale_at in few.items() if stale_at and stale_at <= due_by}
        found = valid_among(few.keys() - stale, due_by)
        return {it.name: {pk for pk in few if (pk, it.name) not in found} for it in chosen}
    # Usually all are valid, and counts show that sooner than a look at each cluster.
    valid = {it.name: Assessment.objects.filter(valid_at(due_by, [it])) for it in chosen}
    # One count for each subject reads a range of an index, which is quicker than grouping them.
    first, *others = (it.values_list("subject").annotate(n=Count("*")) for it in valid.values())
    counts, total = dict(first.union(*others, all=True)), Cluster.objects.count()
    stale = set(clusters.filter(pk__in=turned_stale_by(due_by)).values_list("pk", flat=True))
    due = {subject.name: set(stale) for subject in chosen}
    for name, rows in valid.items():
        if counts.get(name, 0) != total:
            own = rows.filter(cluster=OuterRef("pk"))
            due[name] |= set(clusters.filter(~Exists(own)).values_list("pk", flat=True))
    return due


def _assess(due: Mapping[str, set[int]]) -> None:
    """The revisions are read before the data, so that a change in between leaves a row due."""
    ids, started = set().union(*due.values()), timezone.now()
    revisions = _revisions(ids)
    clusters = with_sources(Cluster.objects.filter(pk__in=ids))
    expect_staleness(clusters)
    for name, wanted in due.items():
        if batch := [cluster for cluster in clusters if cluster.pk in wanted]:
            _store(subjects[name], batch, _judge(subjects[name], batch), revisions[name], started)


def _revisions(ids: set[int]) -> dict[str, dict[int, int]]:
    """Return each assessment's revision, by subject and cluster. Missing rows are made first."""
    rows = Assessment.objects.filter(cluster__in=ids, subject__in=subjects)
    if rows.count() < len(ids) * len(subjects):
        with transaction.atomic():
            existing = Cluster.objects.filter(pk__in=ids).lock()
            blanks = [Assessment(cluster_id=pk, subject=it) for pk in existing for it in subjects]
            Assessment.objects.bulk_create(blanks, ignore_conflicts=True)
    revisions: dict[str, dict[int, int]] = defaultdict(dict)
    for subject, cluster, revision in rows.values_list("subject", "cluster", "revision"):
        revisions[subject][cluster] = revision
    return revisions


def _judge(subject: Subject, clusters: Sequence[Cluster]) -> Mapping[int, Judgement]:
    """A judge that fails on one cluster leaves that answer unknown, and judges the others."""
    try:
        return subject.judge(clusters)
    except DatabaseError:
        raise
    except Exception:
        if len(clusters) > 1:
            return {each.pk: _judge(subject, [each])[each.pk] for each in clusters}
        log.exception("cluster=%s subject=%s: the assessment failed", clusters[0], subject.name)
        summary = Summary(Tone.UNKNOWN, "Unknown", detail="Watchkeeper failed: see its log")
        retry = timezone.now() + RETRY_AFTER
        return {clusters[0].pk: Judgement(summary, valid_until=retry, can_close=lambda _: False)}


@transaction.atomic
def _store(
    subject: Subject,
    clusters: Sequence[Cluster],
    judgements: Mapping[int, Judgement],
    revisions: Mapping[int, int],
    started: datetime,
) -> None:
    by_id, rules = {cluster.pk: cluster for cluster in clusters}, rules_of(subject)
    mine = {"subject": subject.name, "cluster__in": Cluster.objects.filter(pk__in=by_id).lock()}
    opened = defaultdict(list)
    for finding in Finding.objects.filter(until=None, **mine).order_by("pk"):
        opened[finding.cluster_id].append(finding)
    # Findings that open together are listed in this order.
    for row in Assessment.objects.filter(**mine).order_by("cluster"):
        if started < row.assessed_at <= timezone.now():
            continue  # Another process has stored a later judgement.
        row.cluster, judgement = by_id[row.cluster_id], judgements[row.cluster_id]
        sources = subject.sources if judgement.sources is None else judgement.sources
        fields = summary_fields(row.cluster, judgement, sources)
        fields["unread_sources"] = unread_sources(row)
        if row.revision != revisions.get(row.cluster_id):
            fields["valid_until"] = started - GRACE
        Assessment.objects.filter(pk=row.pk).update(rules=rules, assessed_at=started, **fields)
        row.sources = fields["sources"]
        store_findings(row, judgement, opened[row.cluster_id])
        judgement.store()
