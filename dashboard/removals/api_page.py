"""An API's page shows its requests by hour, caller and URI, and the objects written with it."""

from datetime import datetime
from operator import attrgetter
from typing import Literal, NamedTuple

from django.db.models import Count, Max, Min
from django.http import Http404, HttpRequest

from collectors.clusters.models import Cluster
from collectors.removals.apis import Api
from collectors.removals.models import Request, Written
from collectors.removals.parse.hints import Trace
from collectors.removals.readiness.activity import UNNAMED
from collectors.removals.readiness.api_use import apis_in_use
from collectors.removals.readiness.coverage import unwatched
from collectors.removals.usage import moment_at
from dashboard.removals.hours import by_hour, chart_of, window_hours, zoomed
from dashboard.removals.pages import Content, page
from dashboard.removals.params import RangeParams
from dashboard.removals.queries import assessed_or_404
from dashboard.web.exports import csv_response
from dashboard.web.pages import sort_rows

ROWS_SHOWN = 200


class ApiPageParams(RangeParams):
    user: str | None = None
    unnamed: bool = False
    sort: str = "-requests"
    format: Literal["csv"] | None = None

    @property
    def caller(self) -> str | None:
        """Return the user that the page is narrowed to, or None if it shows every caller."""
        return UNNAMED if self.unnamed else self.user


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


@page("removals/api.html")
def api_page(request: HttpRequest, name: str, api: str) -> Content:
    params = ApiPageParams.read(request.GET)
    cluster, readiness = assessed_or_404(request, name, params.release)
    evidence, wanted = readiness.evidence, Api.named(api)
    reach = readiness.target.reach if readiness.target else None
    if not (found := apis_in_use(evidence, reach, lambda each: each == wanted)):
        raise Http404
    # Every number on the page is counted over these hours.
    hours = zoomed(window_hours(evidence), params.since, params.until)
    sorts = {column: attrgetter(column) for column in Uri._fields}
    uris = sort_rows(_uris(cluster, api, params.caller, hours), params.sort, sorts)
    if params.format:
        return csv_response(f"{name}-requests.csv", Uri._fields, uris)
    chosen = (it for it in found[0].callers if params.caller in (None, it.activity.user))
    counted = (caller._replace(requests=sum(by_hour(caller, hours))) for caller in chosen)
    callers = [caller for caller in counted if caller.requests]
    written = _written_with(cluster, api)
    return {
        "params": params,
        "sort": params.sort,
        "keep": params.keep_range,
        "cluster": cluster,
        "clusters": [cluster],
        "readiness": readiness,
        "use": found[0],
        "callers": callers,
        "requests": sum(caller.requests for caller in callers),
        "hours": hours,
        "start": moment_at(hours.start * 3600),
        "end": moment_at(hours.stop * 3600),
        "chart": callers and chart_of(callers, hours, unwatched(evidence, wanted)),
        "uris": uris[:ROWS_SHOWN],
        "uri_count": len(uris),
        "logged_requests": sum(uri.requests for uri in uris),
        "written": written[:ROWS_SHOWN],
        "written_count": len(written),
    }


def _uris(cluster: Cluster, api: str, user: str | None, hours: range) -> list[Uri]:
    during = {"at__gte": hours.start * 3600, "at__lt": hours.stop * 3600}
    requests = Request.objects.filter(cluster=cluster, api=api, **during)
    if user is not None:
        requests = requests.filter(user=user)
    rows = requests.values_list(*Uri._fields[:6]).annotate(Count("pk"), Min("at"), Max("at"))
    return sorted(
        Uri._make([*row, moment_at(first), moment_at(last)]) for *row, first, last in rows
    )


def _written_with(cluster: Cluster, api: str) -> list[Written]:
    hints = Written.objects.filter(cluster=cluster, api=api).exclude(trace=Trace.NONE)
    if not cluster.read_helm_releases:
        hints = hints.exclude(trace=Trace.HELM)
    return sorted(hints, key=lambda it: (it.trace != Trace.HELM, it.object, it.trace, it.writer))
