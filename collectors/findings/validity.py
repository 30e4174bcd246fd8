"""Which assessments are current, and how they are marked as due."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache
from hashlib import blake2b
from pathlib import Path

from django.conf import settings
from django.db.models import F, Q, Value
from django.db.models.functions import Least
from django.utils import timezone

import collectors
from collectors.clusters.models import Cluster
from collectors.fields import MomentField, digest
from collectors.findings.models import GRACE, LONG_AGO, Assessment
from collectors.subjects.registry import Subject, subjects


def rules_of(subject: Subject) -> int:
    """Return a digest of the code and the settings that the subject is judged by."""
    return digest(_code_digest(), *(getattr(settings, name) for name in subject.settings))


def valid_at(time: datetime, chosen: Iterable[Subject]) -> Q:
    """Match the assessments of these subjects that were made by today's rules, and hold then."""
    made_by_these_rules = (Q(subject=each.name, rules=rules_of(each)) for each in chosen)
    return Q(*made_by_these_rules, _connector=Q.OR) & Q(valid_until__gt=time)


def current(chosen: Iterable[Subject] | None = None) -> Q:
    """Match the assessments that may be shown as current."""
    return valid_at(timezone.now() - GRACE, chosen or subjects.values())


def mark_changed(cluster: Cluster, source: str | None = None) -> None:
    """Note that a source's data, or any data, changed. Call it in the transaction that did so.

    The worker then judges the cluster again within seconds.
    """
    names = [
        name
        for name, subject in subjects.items()
        if source is None or source in subject.sources or source in subject.also_reads
    ]
    _expire(Q(cluster=cluster, subject__in=names), timezone.now())


def mark_outdated(clusters: Iterable[Cluster], *subject_names: str) -> None:
    """Note a person's action, so that the very next page judges these subjects, or all, again."""
    _expire(Q(cluster__in=clusters, subject__in=subject_names or subjects), LONG_AGO)


def _expire(rows: Q, time: datetime) -> None:
    sooner = Least("valid_until", Value(time, MomentField()))
    Assessment.objects.filter(rows).update(valid_until=sooner, revision=F("revision") + 1)


@cache
def _code_digest() -> str:
    """The rules are spread over code and tables, so any change to the package counts."""
    files = sorted(Path(collectors.__file__).parent.rglob("*"))
    contents = (file.read_bytes() for file in files if file.suffix in (".py", ".csv"))
    return blake2b(b"".join(contents)).hexdigest()
