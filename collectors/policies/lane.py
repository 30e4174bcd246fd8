"""This puts the real changes in templates' histories on the timeline, and leaves noise out."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Q

from collectors.fields import digest
from collectors.findings.changes.moments import insert_changes
from collectors.findings.models import Change, ChangeTone, Lane
from collectors.policies.causes import NOISE, Cause
from collectors.policies.links import policy_url
from collectors.policies.models import Message, Template
from collectors.policies.records import BEGINNING, KIND_OF, Origin
from collectors.policies.states import State
from collectors.policies.texts import Texts
from collectors.storage.bulk import chunks, ids_in

# Two truncated messages may differ or not, so they aren't known to be a change.
REAL = frozenset(Cause) - NOISE - {Cause.UNCOMPARABLE}
_TONES = {State.COMPLIANT: ChangeTone.OK, State.NONCOMPLIANT: ChangeTone.BAD}


class RealChange(NamedTuple):
    template: Template
    time: datetime
    text: int
    before: State | None
    after: State


def record_on_timeline(
    changes: Sequence[RealChange], replayed: Sequence[tuple[Template, datetime]], texts: Texts
) -> None:
    """A template that was replayed from a time gives all its changes since then again."""
    for batch in chunks(replayed, 100):
        outdated = (Q(series=_series(template), until__gte=time) for template, time in batch)
        rows = Change.objects.filter(Q(*outdated, _connector=Q.OR)).values_list("pk", "cluster")
        own = [pk for pk, cluster in rows if cluster == texts.cluster.pk]
        Change.objects.filter(pk__in=ids_in(own)).delete()
    if dated := list(filter(_has_its_own_time, changes)):
        insert_changes(texts.cluster, _rows(dated, texts))


def _has_its_own_time(change: RealChange) -> bool:
    """Only a Policy keeps a history. Another's first state is dated by when it was read."""
    is_dated = change.before is not None or change.template.origin == Origin.POLICY
    return is_dated and change.time > BEGINNING


def _rows(changes: Sequence[RealChange], texts: Texts) -> Iterator[Change]:
    keys = {texts.key_of(change.text) for change in changes}
    messages = dict(Message.objects.filter(pk__in=ids_in(keys)).values_list("digest", "text"))
    for template, its_changes in groupby(changes, attrgetter("template")):
        series, url = _series(template), policy_url(template.policy, template.origin, template.pk)
        for _, time, text, before, after in its_changes:
            yield Change(
                series=series,
                time=time,
                until=time,
                lane=Lane.POLICIES,
                kind=KIND_OF[template.origin],
                namespace=template.managed_cluster,
                name=template.policy,
                what=template.name,
                before=before and before.value,
                after=after.value,
                message=messages[text],
                tone=_TONES.get(after, ChangeTone.WARN),
                managed_cluster=template.managed_cluster,
                url=url,
            )


def _series(template: Template) -> int:
    """A hub's copy and its managed cluster's own share a series, so that one can be left out."""
    place = template.managed_cluster or template.cluster_id
    own_id = template.origin != Origin.POLICY and template.pk
    return digest(Lane.POLICIES, place, template.policy_key, template.kind, template.name, own_id)
