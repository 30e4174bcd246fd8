"""This works out for how long the sources that can see an API's callers have been watching."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.readiness.evidence import Evidence, WatchedSpan
from collectors.removals.spans import Span, joined, length_since
from collectors.removals.table import REMOVED_APIS, removed_in
from collectors.removals.usage import TrafficSource

# From OpenShift 4.18, APIRequestCount records only the few APIs on a built-in list.
COUNTS_LIMITED_FROM = Minor(1, 31)
# A source adds to the coverage until its last reading is this old.
FRESH_FOR = timedelta(days=1)
# A live cluster goes on being called, so some source must have watched it this recently.
CURRENT_FOR = timedelta(hours=1)


class Coverage(NamedTuple):
    """The time that fresh sources cover within the look-back window, together and each alone."""

    total: timedelta = timedelta(0)
    by_source: Mapping[TrafficSource, timedelta] = {}
    # This is set if the cluster is live and nothing has watched it lately.
    ended_at: datetime | None = None
    is_enough: bool = False


def at_risk(evidence: Evidence, target: Minor) -> list[Api]:
    """Return what the target removes, of all that the cluster could be serving."""
    removed = _removed_between(evidence.version, target, evidence.is_openshift)
    served = [api for api in removed if _could_serve(evidence, api)]
    return sorted(api for api in {*served, *evidence.reported} if evidence.goes_by(api, target))


@lru_cache(maxsize=256)
def _removed_between(version: Minor | None, target: Minor, openshift: bool) -> list[Api]:
    """A fleet has few versions, so this is worked out once for each."""
    dates = ((api, removed_in(api, openshift=openshift)) for api in REMOVED_APIS)
    return [api for api, gone in dates if gone and (version or ()) < gone <= target]


def coverage_of(evidence: Evidence, apis: Iterable[Api]) -> Coverage:
    """Return the coverage of whichever of these APIs has the least."""
    special = {*evidence.undated, *(watch.api for watch in evidence.watches)}
    # APIs that no source singles out all have the same coverage.
    distinct = {api if api in special else None: api for api in apis}.values()
    each = (_coverage(evidence, api) for api in distinct)
    return min(each, key=lambda it: (it.is_enough, it.total, len(it.by_source)), default=Coverage())


def watched_since(evidence: Evidence, api: Api, since: datetime) -> timedelta:
    return length_since((watch.span for watch in _watches_of(evidence, api)), since)


def unwatched(evidence: Evidence, api: Api) -> list[Span]:
    """Return the parts of the window that no source saw, except those between two polls."""
    start, now = evidence.window_start, evidence.now
    watched = (watch.span for watch in _watches_of(evidence, api))
    spans = joined([Span(start, start), *watched, Span(now, now)])
    holes = (Span(before.end, after.start) for before, after in pairwise(spans))
    return [hole for hole in holes if hole.end - hole.start > timedelta(minutes=15)]


def _coverage(evidence: Evidence, api: Api) -> Coverage:
    watches = [it for it in _watches_of(evidence, api) if it.source not in evidence.failing_sources]
    fresh = sorted({it.source for it in watches if evidence.now - it.span.end <= FRESH_FOR})
    if not fresh:
        return Coverage()

    def covered(*sources: TrafficSource) -> timedelta:
        spans = (watch.span for watch in watches if watch.source in sources)
        return length_since(spans, evidence.window_start)

    total, end = covered(*fresh), max(watch.span.end for watch in watches)
    has_ended = not evidence.is_snapshot and evidence.now - end > CURRENT_FOR
    return Coverage(
        total,
        {source: covered(source) for source in fresh},
        ended_at=end if has_ended else None,
        is_enough=total >= evidence.min_coverage and not has_ended,
    )


def _watches_of(evidence: Evidence, api: Api) -> Iterator[WatchedSpan]:
    """Yield the times during which a source would have seen a call to this API."""
    counts_all = evidence.version is not None and evidence.version < COUNTS_LIMITED_FROM
    for watch in evidence.watches:
        sees_all = counts_all or watch.source is not TrafficSource.REQUEST_COUNTS
        if watch.api != api and not (watch.api is None and sees_all):
            continue
        since = evidence.undated.get(api) if watch.source is TrafficSource.METRICS else None
        if since is None:
            yield watch
        elif watch.span.end > since:
            yield watch._replace(span=Span(max(watch.span.start, since), watch.span.end))


def _could_serve(evidence: Evidence, api: Api) -> bool:
    if evidence.served is not None:
        return api in evidence.served
    # OpenShift serves alphas only under a feature set that forbids upgrades.
    return not (api.is_alpha and evidence.is_openshift)
