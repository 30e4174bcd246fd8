"""For how long sources that can see an API's callers have been watching."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.readiness.evidence import Evidence, Watch
from collectors.removals.spans import Span, joined, length_since
from collectors.removals.table import REMOVED_APIS, removed_in
from collectors.removals.usage import TrafficSource

# From OpenShift 4.18, APIRequestCount records only the few APIs on a built-in list.
COUNTS_FEW_FROM = Minor(1, 31)
FRESH_FOR = timedelta(days=1)


class Coverage(NamedTuple):
    """The time that fresh sources cover within the look-back window, together and each."""

    total: timedelta
    by_source: dict[TrafficSource, timedelta]


def at_risk(evidence: Evidence, target: Minor) -> list[Api]:
    """What the target removes, of all that the cluster could be serving."""
    tabled = _tabled(evidence.version, target, evidence.is_openshift)
    served = [api for api in tabled if _could_serve(evidence, api)]
    return sorted(api for api in {*served, *evidence.reported} if evidence.goes_by(api, target))


@lru_cache(maxsize=256)
def _tabled(version: Minor | None, target: Minor, openshift: bool) -> list[Api]:
    """A fleet has few versions, so this is worked out once for each."""
    dates = ((api, removed_in(api, openshift=openshift)) for api in REMOVED_APIS)
    return [api for api, gone in dates if gone and (version or ()) < gone <= target]


def coverage_of(evidence: Evidence, apis: Iterable[Api]) -> Coverage:
    """The coverage of whichever of these APIs has the least."""
    special = {*evidence.undated, *(watch.api for watch in evidence.watches)}
    # APIs that no source singles out all have the same coverage.
    distinct = {api if api in special else None: api for api in apis}.values()
    each = (_coverage(evidence, api) for api in distinct)
    return min(
        each, key=lambda it: (it.total, len(it.by_source)), default=Coverage(timedelta(), {})
    )


def watched_since(evidence: Evidence, api: Api, since: datetime) -> timedelta:
    return length_since((watch.span for watch in _able(evidence, api)), since)


def unwatched(evidence: Evidence, api: Api) -> list[Span]:
    """The parts of the look-back window that no source saw, bar those between two polls."""
    start, now = evidence.window_start, evidence.now
    spans = joined([Span(start, start), *(it.span for it in _able(evidence, api)), Span(now, now)])
    holes = (Span(before.end, after.start) for before, after in pairwise(spans))
    return [hole for hole in holes if hole.end - hole.start > timedelta(minutes=15)]


def _coverage(evidence: Evidence, api: Api) -> Coverage:
    able = _able(evidence, api)
    fresh = {
        watch.source
        for watch in able
        if watch.source not in evidence.problems and evidence.now - watch.span.end <= FRESH_FOR
    }

    def covered(*sources: TrafficSource) -> timedelta:
        spans = (watch.span for watch in able if watch.source in sources)
        return length_since(spans, evidence.window_start)

    return Coverage(covered(*fresh), {source: covered(source) for source in sorted(fresh)})


def _able(evidence: Evidence, api: Api) -> list[Watch]:
    counts_all = evidence.version is not None and evidence.version < COUNTS_FEW_FROM
    watches = []
    for watch in evidence.watches:
        for_all = watch.api is None and (
            counts_all or watch.source is not TrafficSource.REQUEST_COUNTS
        )
        if not for_all and watch.api != api:
            continue
        if watch.source is TrafficSource.METRICS and (since := evidence.undated.get(api)):
            if watch.span.end > since:
                watches.append(
                    watch._replace(span=Span(max(watch.span.start, since), watch.span.end))
                )
        else:
            watches.append(watch)
    return watches


def _could_serve(evidence: Evidence, api: Api) -> bool:
    if evidence.served is not None:
        return api in evidence.served
    # OpenShift serves alphas only under a feature set that forbids upgrades.
    return not (api.is_alpha and evidence.is_openshift)
