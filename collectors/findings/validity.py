"""These functions tell which assessments are current, and mark others as due."""

from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache
from hashlib import blake2b
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet, Value
from django.db.models.functions import Least
from django.utils import timezone

import collectors
from collectors.clusters.models import Cluster
from collectors.clusters.source_kinds import SOURCE_KINDS
from collectors.clusters.trust import ON_HUB
from collectors.fields import MomentField, digest
from collectors.findings.models import GRACE, LONG_AGO, Assessment
from collectors.storage.bulk import ids_in
from collectors.subjects.registry import Subject, subjects


def rules_of(subject: Subject) -> int:
    """Return a digest of the code and the settings that the subject is judged by."""
    return digest(_code_digest(), *(getattr(settings, name) for name in subject.settings))


def valid_at(time: datetime, chosen: Iterable[Subject]) -> Q:
    """Match the assessments of these subjects that were made by today's rules, and hold then."""
    made_by_these_rules = (Q(subject=each.name, rules=rules_of(each)) for each in chosen)
    return Q(*made_by_these_rules, _connector=Q.OR) & Q(valid_until__gt=time)


def valid_among(ids: Collection[int], time: datetime) -> set[tuple[int, str]]:
    """Return the cluster and subject of each of these clusters' assessments that holds then."""
    # As a column and not a filter, validity can't tempt the database to walk the whole fleet.
    is_valid = ExpressionWrapper(valid_at(time, subjects.values()), BooleanField())
    rows = Assessment.objects.filter(cluster__in=ids_in(ids))
    return {(pk, name) for pk, name, ok in rows.values_list("cluster", "subject", is_valid) if ok}


def current(chosen: Iterable[Subject] | None = None) -> Q:
    """Match the assessments that may be shown as current."""
    return valid_at(timezone.now() - GRACE, chosen or subjects.values())


def subjects_reading(source: str) -> list[str]:
    return [name for name, it in subjects.items() if source in (*it.sources, *it.also_reads)]


def mark_changed(cluster: Cluster, source: str | None = None) -> None:
    """Note that a source's data, or any data, changed. The cluster is judged again in seconds.

    Call it in the transaction that made the change, with the cluster locked.
    """
    names = subjects_reading(source) if source else subjects
    _expire(Q(cluster=cluster, subject__in=names), timezone.now())


def mark_changed_on_hub(managed: QuerySet[Cluster], *sources: str) -> None:
    """Note that these sources of the managed clusters' hub changed, or any of its sources."""
    read = {ON_HUB + source for source in sources or SOURCE_KINDS}
    names = [name for name, it in subjects.items() if not read.isdisjoint(it.also_reads)]
    _expire(Q(cluster__in=managed, subject__in=names), timezone.now())


@transaction.atomic
def mark_outdated(clusters: Iterable[Cluster], *subject_names: str) -> None:
    """Make the very next page judge these subjects, or all, again, as after a person's action."""
    ids = Cluster.objects.filter(pk__in=ids_in([cluster.pk for cluster in clusters])).lock()
    _expire(Q(cluster__in=ids_in(ids), subject__in=subject_names or subjects), LONG_AGO)


def _expire(rows: Q, time: datetime) -> None:
    sooner = Least("valid_until", Value(time, MomentField()))
    Assessment.objects.filter(rows).update(valid_until=sooner, revision=F("revision") + 1)


@cache
def _code_digest() -> str:
    """The rules are spread over code and tables, so any change to the package counts."""
    files = sorted(Path(collectors.__file__).parent.rglob("*"))
    contents = (file.read_bytes() for file in files if file.suffix in (".py", ".csv"))
    return blake2b(b"".join(contents)).hexdigest()
