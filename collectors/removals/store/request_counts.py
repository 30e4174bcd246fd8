"""This stores APIRequestCounts as hourly traffic, and as time during which calls were watched."""

from collections.abc import Sequence
from datetime import datetime

from collectors.clusters.models import Cluster, State
from collectors.formats.decoding import Object
from collectors.removals.apis import Api
from collectors.removals.parse.request_counts import RequestCount, parse_request_count
from collectors.removals.readiness.coverage import COUNTS_LIMITED_FROM
from collectors.removals.spans import Span
from collectors.removals.store.facts import deprecated_apis, note_reported
from collectors.removals.store.traffic import add_usage, add_watched, refresh_callers
from collectors.removals.table import REMOVED_APIS
from collectors.removals.usage import TrafficSource
from collectors.subjects.file_kinds import Tally


def store_request_counts(
    cluster: Cluster, objects: Sequence[Object], read_at: datetime, *, whole: bool = False
) -> Tally:
    """Keep only the callers of deprecated APIs. The rest of the list shows that none is missing.

    A file with none of the rest was picked or filtered, so it proves no silence. A poll's list
    is `whole`.
    """
    tally, counts = Tally(), []
    if not whole and _lacks_request_counts(cluster):
        tally.skipped["this cluster has no APIRequestCounts, so these are another's"] = len(objects)
        return tally
    for item in objects:
        try:
            counts.append(parse_request_count(item, read_at))
        except ValueError as why:
            tally.skipped[f"APIRequestCount: {why}"] += 1
    reported = {count.api: count.removed_in for count in counts if count.removed_in}
    note_reported(cluster, reported, read_at)
    deprecated = {*REMOVED_APIS, *deprecated_apis(cluster)}
    kept = [
        count
        for count in counts
        if count.api in deprecated or _may_be_deprecated(cluster, count.api)
    ]

    changed = add_usage(cluster, (row for count in kept for row in count.usage))
    refresh_callers(cluster, changed)
    for count in kept:
        # From 4.18 only the APIs that the server dates are counted. Other objects merely linger.
        if count.removed_in and count.removed_in > COUNTS_LIMITED_FROM:
            add_watched(cluster, TrafficSource.REQUEST_COUNTS, [_span(count, read_at)], count.api)
    proving_silence = [
        it for it in counts if whole or (it.slots and it.api.is_stable and it.api not in deprecated)
    ]
    longer = add_watched(
        cluster, TrafficSource.REQUEST_COUNTS, [_span(it, read_at) for it in proving_silence]
    )
    tally.stored = len(counts) if longer else sum(count.api in changed for count in counts)
    tally.known = len(counts) - tally.stored
    return tally


def _lacks_request_counts(cluster: Cluster) -> bool:
    """Say whether a poll has found that the cluster doesn't serve them."""
    source = TrafficSource.REQUEST_COUNTS
    return cluster.sources.filter(name=source, outcome=State.NOT_INSTALLED).exists()


def _may_be_deprecated(cluster: Cluster, api: Api) -> bool:
    """A snapshot's CRDs may be read after its counts, and no later poll would make up for it."""
    return cluster.is_snapshot and not api.is_stable


def _span(count: RequestCount, read_at: datetime) -> Span:
    return Span(count.counting_since, read_at)
