"""This module deletes events that are too old or over the cap, and the rows that only they used."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.db.models import Exists, Max, OuterRef, Q

from collectors.clusters.models import Cluster
from collectors.events import sql
from collectors.events.models import Event, Observation, Pattern, Sighting, Text
from collectors.events.occurrences import Span
from collectors.events.store import add_hours
from collectors.fields import to_micros
from collectors.storage.bulk import chunks
from collectors.storage.deleting import BATCH, delete_batch

_SWEEP_STEP = 5000


def prune_events(cluster: Cluster, cutoff: datetime) -> int:
    old = cluster.events.filter(last_seen__lt=cutoff).order_by("last_seen")
    sightings = Sighting.objects.filter(cluster=cluster, last_seen__lt=cutoff)
    return _delete_events(cluster, old) or delete_batch(sightings)


def enforce_cap() -> Iterator[None]:
    """Past the cap, the oldest events of the polled clusters go first. Each loss is a gap."""
    live = Event.objects.filter(cluster__in=Cluster.objects.live())
    if Event.objects.count() <= settings.MAX_EVENTS:
        return
    beyond = live.order_by("-last_seen").values_list("last_seen", flat=True)[settings.MAX_EVENTS :]
    if (cutoff := beyond.first()) is None:
        return
    for cluster in Cluster.objects.live():
        old = cluster.events.filter(last_seen__lte=cutoff).order_by("last_seen")
        while oldest := old.first():
            with transaction.atomic():
                cluster.lock()
                cluster.record_gap(
                    "events",
                    min(oldest.first_seen, cutoff - timedelta(days=cluster.retention_days)),
                    cutoff,
                    "Deleted to stay under WATCHKEEPER_MAX_EVENTS.",
                )
                _delete_events(cluster, old)
            yield


def sweep_unused() -> Iterator[None]:
    said = Exists(Event.objects.filter(message=OuterRef("pk")))
    named = Exists(Event.objects.filter(object=OuterRef("body")))
    yield from _sweep(Text.objects.filter(Q(~said, is_name=False) | Q(~named, is_name=True)))
    yield from _sweep(
        Pattern.objects.filter(
            ~Exists(Sighting.objects.filter(pattern=OuterRef("pk"))),
            ~Exists(Event.objects.filter(pattern=OuterRef("pk"))),
        )
    )


def _sweep(unused: models.QuerySet[Any]) -> Iterator[None]:
    """The search takes no lock; only what it finds is checked again under one, and deleted."""
    highest = unused.model._base_manager.aggregate(highest=Max("pk"))["highest"] or 0
    start = -1
    while start < highest:
        ids = unused.model._base_manager.filter(pk__gt=start).order_by("pk").values_list("pk")
        end = next(iter(ids[_SWEEP_STEP : _SWEEP_STEP + 1]), [highest])[0]
        found = list(unused.filter(pk__gt=start, pk__lte=end).values_list("pk", flat=True))
        for batch in chunks(found, BATCH):
            with transaction.atomic():
                sql.lock_shared_rows(to_delete=True)
                unused.filter(pk__in=batch).delete()
            yield
        start = end


def _delete_events(cluster: Cluster, events: models.QuerySet[Event]) -> int:
    """Delete one batch, and take it out of the hourly rollup so that the buckets still add up."""
    batch = list(events.values_list("pk", "type", "first_seen")[:BATCH])
    ids = [pk for pk, _, _ in batch]
    spans = defaultdict(list)
    for event, *span in Observation.objects.filter(event__in=ids).values_list(
        "event", *Span._fields
    ):
        spans[event].append(Span(*span))
    hours: Counter[tuple[int, str]] = Counter()
    for pk, type, first_seen in batch:
        add_hours(hours, -1, type, to_micros(first_seen), spans[pk])
    sql.add_to_hours(cluster.pk, hours)
    Event.objects.filter(pk__in=ids).only("pk").delete()
    return len(batch)
