from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from collectors.clusters.models import Cluster
from collectors.events.models import Event
from dashboard.events import patterns, story, table, timeline
from dashboard.events.api import EventItem
from dashboard.events.filters import FIELDS, RANGES, PageFilters, Selection
from dashboard.events.links import Links
from dashboard.events.suggestions import suggest
from dashboard.web.exports import csv_response, download
from dashboard.web.pages import cluster_or_404, is_refresh, render_page
from dashboard.web.params import BadParameters, Params

ROWS = 100
FOLDS = 300


def explorer(request: HttpRequest) -> HttpResponseBase:
    links = Links(request.GET)
    context: dict[str, Any] = {
        "links": links,
        "fields": FIELDS,
        "presets": {
            name: links.to(range=name, since=None, until=None, ongoing=None) for name in RANGES
        },
        "unfolded": links.to(view=None),
        "all_time": links.to(range=None, since=None, until=None, ongoing=None),
    }
    try:
        filters = PageFilters.read(request.GET)
        selection = Selection.of(request.user, filters)
        if filters.format:
            return _export(selection)
        context |= _folded(selection, links) if filters.view == "patterns" else _rows(selection)
    except BadParameters as error:
        return render_page(request, "events/explorer.html", {**context, "errors": error.messages})
    context |= {"selection": selection, "filters": filters, "sort": filters.sort}
    if is_refresh(request):
        context |= _totals(selection, links)
    return render_page(request, "events/explorer.html", context)


def _rows(selection: Selection) -> dict[str, Any]:
    filters = selection.filters
    rows = table.page(selection.events(), filters.sort, filters.cursor, ROWS)
    polled = any(not cluster.is_snapshot for cluster in selection.clusters)
    return {"rows": rows, "live": polled and not filters.cursor and not filters.until}


def _folded(selection: Selection, links: Links) -> dict[str, Any]:
    folds = patterns.patterns(selection) if selection.pattern else patterns.groups(selection)
    return {
        "folds": folds[:FOLDS],
        "more_folds": max(0, len(folds) - FOLDS),
        "problems": sum(fold.example.problem for fold in folds),
        "narrow": links.prefix("group", "pattern"),
        "unfold": links.prefix("group", "pattern", "view", "ongoing")
        + ("ongoing=1&" if selection.filters.until else ""),
    }


def _export(selection: Selection) -> HttpResponseBase:
    events = table.every_event(selection.events(), selection.filters.sort)
    items = map(EventItem.of, events)
    if selection.filters.format == "csv":
        rows = ([value for _, value in item] for item in items)
        return csv_response("events.csv", list(EventItem.model_fields), rows)
    lines = (item.model_dump_json() + "\n" for item in items)
    return download("events.jsonl", "application/jsonl", lines)


def _fragment(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except BadParameters as error:
            return render(request, "_errors.html", {"errors": error.messages}, status=422)

    return checked


@_fragment
def chart(request: HttpRequest) -> HttpResponse:
    selection = Selection.of(request.user, PageFilters.read(request.GET))
    return render(request, "events/_timeline.html", _totals(selection, Links(request.GET)))


def _totals(selection: Selection, links: Links) -> dict[str, Any]:
    found = timeline.histogram(selection)
    return {
        "chart": found,
        "total": sum(series.total for series in found.series),
        "warnings": found.series[0].total,
        "warnings_link": links.to(type="Warning"),
    }


@_fragment
def variants(request: HttpRequest) -> HttpResponse:
    selection = Selection.of(request.user, PageFilters.read(request.GET))
    context = {**_folded(selection, Links(request.GET)), "selection": selection}
    return render(request, "events/_folds.html", context)


class SuggestionFilters(PageFilters):
    typed: str = ""


@_fragment
def suggestions(request: HttpRequest, field: str) -> HttpResponse:
    if field not in FIELDS:
        raise Http404
    filters = SuggestionFilters.read(request.GET)
    # The field's own filter is left out, as another value of it widens the choice.
    wider = filters.model_copy(update={field: [], "sort": "-last_seen"})
    selection = Selection.of(request.user, wider)
    return render(
        request, "events/_options.html", {"values": suggest(selection, field, filters.typed)}
    )


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    visible = Event.objects.filter(cluster__in=Cluster.objects.visible_to(request.user))
    event = get_object_or_404(visible.select_related("message", "cluster", "pattern"), pk=pk)
    template = "events/detail.html" + ("#detail" if "HX-Request" in request.headers else "")
    return render(request, template, {"event": event, "fields": _fields_of(event)})


def _fields_of(event: Event) -> list[tuple[str, str]]:
    details = event.details
    return [
        ("Event", str(event)),
        ("Type", event.type),
        ("Reason", event.reason),
        ("Action", details.action),
        ("Object", f"{details.api_version} {event.kind} {event.object}".strip()),
        ("Field path", details.field_path),
        ("Object's UID", details.object_uid),
        ("Related", details.related),
        ("Source", event.source),
        ("Controller", details.controller),
        ("Instance", details.instance),
        ("Node", event.node),
        *details.annotations.items(),
    ]


class StoryParams(Params):
    cluster: str
    namespace: str = ""
    kind: str = ""
    name: str
    cursor: str | None = None


def object_story(request: HttpRequest) -> HttpResponse:
    try:
        params = StoryParams.read(request.GET)
        cluster = cluster_or_404(request, params.cluster)
        events = story.story(cluster, params.namespace, params.kind, params.name)
        rows = table.page(events, "first_seen", params.cursor, 5 * ROWS)
    except BadParameters as error:
        return render_page(request, "events/story.html", {"errors": error.messages})
    context = {
        "params": params,
        "clusters": [cluster],
        "rows": rows,
        "totals": events.aggregate(
            events=Count("pk"), warnings=Count("pk", filter=Q(type="Warning"))
        ),
        "children": list(story.CHILDREN.get(params.kind, ())),
        "deployment": story.likely_deployment(params.kind, params.name),
    }
    return render_page(request, "events/story.html", context)
