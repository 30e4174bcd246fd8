"""This stores hourly traffic, the callers that follow from it, and the time that it covers."""

from collections.abc import Iterable
from datetime import timedelta

import msgspec
from django.conf import settings

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.removals.apis import Api
from collectors.removals.models import Callers, Traffic, Watched
from collectors.removals.readiness.activity import merge
from collectors.removals.spans import Span, joined
from collectors.removals.usage import OPEN_WATCH, TrafficSource, Usage
from collectors.storage import bulk


def add_usage(cluster: Cluster, usage: Iterable[Usage]) -> set[Api]:
    """Store what is new, and return the APIs that it concerns.

    Scrapes of /metrics bring increases, which add up. Any other reading repeats the hour's
    count so far, so the largest stands.
    """
    usage = list(usage)
    stored = Traffic.objects.filter(
        cluster=cluster,
        api__in={str(row.api) for row in usage},
        last__gte=min((row.last // 3600 * 3600 for row in usage), default=0),
    )
    known = {key: rest for key, *rest in stored.values_list("key", "first", "last", "requests")}
    changed: dict[int, Usage] = {}
    for row in usage:
        key = digest(*row[:5], row.first // 3600, row.last // 3600)
        first, last, before = known.get(key, (row.first, row.last, 0))
        adds_up = row.source is TrafficSource.METRICS and row.verb != OPEN_WATCH
        requests = before + row.requests if adds_up else max(before, row.requests)
        merged = [min(first, row.first), max(last, row.last), requests]
        if merged != known.get(key):
            known[key] = merged
            changed[key] = Usage(*row[:5], *merged)
    rows = [
        Traffic(cluster_id=cluster.pk, key=key, **row._asdict() | {"api": str(row.api)})
        for key, row in changed.items()
    ]
    bulk.save(Traffic, rows, unique=("cluster", "key"))
    return {row.api for row in changed.values()}


def refresh_callers(cluster: Cluster, apis: Iterable[Api]) -> None:
    keep_hours = settings.LOOK_BACK // timedelta(hours=1)
    sources = {source.value: source for source in TrafficSource}
    for api in apis:
        of_api = {"cluster": cluster, "api": str(api)}
        rows = Traffic.objects.filter(**of_api).values_list(*Usage._fields[1:])
        usage = (Usage(api, sources[source], *rest) for source, *rest in rows)
        if activities := merge(api, usage, keep_hours):
            if not cluster.is_snapshot:  # Only a snapshot's window can reach further back.
                activities = [msgspec.structs.replace(it, earlier=()) for it in activities]
            packed = msgspec.json.encode(activities).decode()
            Callers.objects.update_or_create({"activities": packed}, cluster=cluster, api=str(api))
        else:
            Callers.objects.filter(**of_api).delete()


def add_watched(
    cluster: Cluster,
    source: TrafficSource,
    spans: Iterable[Span],
    api: Api | None = None,
    across: timedelta = timedelta(0),
) -> bool:
    """Store the spans, and return whether they cover any time that wasn't covered before."""
    whose = {"cluster": cluster, "source": source, "api": str(api or "")}
    stored = Watched.objects.filter(**whose)
    before = sorted(Span(*row) for row in stored.values_list("start", "end"))
    after = joined([*before, *spans], across)
    if after == before:
        return False
    if before and before[:-1] == after[:-1] and before[-1].start == after[-1].start:
        stored.filter(start=after[-1].start).update(end=after[-1].end)
    else:
        stored.delete()
        Watched.objects.bulk_create(Watched(**whose, **span._asdict()) for span in after)
    return True
