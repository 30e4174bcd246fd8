"""This module gives the stored events new patterns after the masking rules have changed."""

from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from collectors.clusters.models import Cluster
from collectors.events import patterns, sql
from collectors.events.models import Event, PatternRules
from collectors.events.store import record_sightings
from collectors.fields import digest, to_micros
from collectors.storage.deleting import BATCH


def is_regrouping() -> bool:
    """Say whether some stored patterns may have been made by other rules than today's."""
    rules = PatternRules.objects.first() or PatternRules()
    return {rules.version, rules.next_version} != {patterns.VERSION}


def regroup_events() -> Iterator[None]:
    """Redo a batch at a time. After a restart, this carries on where it was."""
    if not is_regrouping():
        return
    rules, _ = PatternRules.objects.get_or_create(pk=1)
    if rules.next_version != patterns.VERSION:
        # Version 0 stands for a mixture, so that going back to the old rules redoes them too.
        rules.version, rules.next_version, rules.redone_up_to = 0, patterns.VERSION, 0
    ids = Event.objects.order_by("pk").values_list("pk", flat=True)
    while batch := list(ids.filter(pk__gt=rules.redone_up_to)[:BATCH]):
        rules.save()
        events = Event.objects.filter(pk__in=batch)
        for cluster in Cluster.objects.filter(pk__in=events.values("cluster")):
            _regroup(cluster, events.filter(cluster=cluster))
        rules.redone_up_to = batch[-1]
        yield
    rules.version = patterns.VERSION
    rules.save()


@transaction.atomic
def _regroup(cluster: Cluster, events: QuerySet[Event]) -> None:
    cluster.lock()
    moved = defaultdict(list)
    for it in events.select_related("message", "pattern"):
        said = it.message.body
        shape = patterns.shape_of(it.type, it.reason, it.kind, it.namespace, it.object, said)
        if digest(*shape) != it.pattern.digest:
            moved[shape].append(it)
    seen = {
        shape: (
            to_micros(min(it.first_seen for it in alike)),
            to_micros(max(it.last_seen for it in alike)),
        )
        for shape, alike in moved.items()
    }
    sql.lock_shared_rows(to_delete=False)
    for shape, pattern in record_sightings(cluster.pk, seen).items():
        Event.objects.filter(pk__in=[it.pk for it in moved[shape]]).update(pattern=pattern)
