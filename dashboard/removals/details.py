"""The rows behind one finding: its requests by URI, its hours, and its stored objects."""

from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Count, Max, Min

from collectors.clusters.models import Cluster
from collectors.removals.models import Request, Written
from collectors.removals.parse.hints import Trace
from collectors.removals.readiness.callers import Caller
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.spans import Span
from collectors.removals.usage import hour_of, moment_at
from dashboard.removals.queries import Sorts
from dashboard.web.charts import Chart, Series

SHOWN = 200
_COLORS = {"blocks": "bad", "unknown": "unknown", "waived": "warn", "quiet": "ok"}


class Uri(NamedTuple):
    user: str
    via: str
    agent: str
    verb: str
    uri: str
    object: str
    requests: int
    first_call: datetime
    last_call: datetime


URI_SORTS: Sorts = {name: attrgetter(name) for name in Uri._fields}


def uris_of(
    cluster: Cluster, api: str, user: str | None, since: datetime, until: datetime | None
) -> list[Uri]:
    requests = Request.objects.filter(cluster=cluster, api=api, at__gte=since.timestamp())
    if user:
        requests = requests.filter(user=user)
    if until:
        requests = requests.filter(at__lt=until.timestamp())
    rows = requests.values_list(*Uri._fields[:6]).annotate(Count("pk"), Min("at"), Max("at"))
    return sorted(
        Uri._make([*row, moment_at(first), moment_at(last)]) for *row, first, last in rows
    )


def written_with(cluster: Cluster, api: str) -> list[Written]:
    hints = Written.objects.filter(cluster=cluster, api=api).exclude(trace=Trace.NONE)
    if not cluster.read_helm_releases:
        hints = hints.exclude(trace=Trace.HELM)
    return sorted(hints, key=lambda it: (it.trace != Trace.HELM, it.object, it.trace, it.writer))


def window_hours(evidence: Evidence) -> range:
    """From the first hour that anything was seen in, so that a young cluster fills its chart."""
    seen = [watch.span.start for watch in evidence.watches]
    seen += (it.first_call for of_api in evidence.activities.values() for it in of_api)
    now = hour_of(evidence.now)
    first = min(now - 23, *map(hour_of, seen), now)
    return range(max(first, evidence.first_hour), now + 1)


def by_hour(caller: Caller, hours: range) -> list[int]:
    activity = caller.activity
    counts = dict(enumerate(activity.hourly, activity.last_hour + 1 - len(activity.hourly)))
    return [counts.get(hour, 0) for hour in hours]


def chart_of(callers: Sequence[Caller], hours: range, unwatched: Sequence[Span]) -> Chart:
    series = []
    for standing in dict.fromkeys(caller.standing for caller in callers):
        each = [by_hour(caller, hours) for caller in callers if caller.standing is standing]
        counts = list(map(sum, zip(*each, strict=True)))
        series.append(Series(standing.capitalize(), _COLORS.get(standing, "quiet"), counts))
    gaps = [(it.start.timestamp(), it.end.timestamp(), "Nothing was watching.") for it in unwatched]
    return Chart(hours.start * 3600, 3600, series, gaps)
