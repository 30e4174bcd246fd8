"""These views show one event, and one object's story."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from pydantic import Field

from collectors.clusters.models import Cluster
from collectors.events.cluster_scoped import CLUSTER_SCOPED
from collectors.events.models import Event
from dashboard.events.owners import Ref
from dashboard.events.story import story_of
from dashboard.events.table import read_cursor
from dashboard.templatetags.evidence import evidence
from dashboard.web.pages import cluster_or_404, render_page
from dashboard.web.paging import numbered_page
from dashboard.web.params import BadParameters, Params

STORY_ROWS = 500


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
    page: int | None = Field(None, ge=1)
    # A link with a cursor opens the page that holds the cursor's time.
    cursor: str | None = None


def story(request: HttpRequest) -> HttpResponse:
    try:
        context = _story(request, StoryParams.read(request.GET))
    except BadParameters as error:
        context = {"errors": error.messages}
    return render_page(request, "events/story.html", context)


def _story(request: HttpRequest, params: StoryParams) -> dict[str, Any]:
    cluster = cluster_or_404(request, params.cluster)
    found = story_of(cluster, params.namespace, Ref(params.kind, params.name))
    warnings = Count("pk", filter=Q(type="Warning"))
    totals = found.events.aggregate(events=Count("pk"), warnings=warnings)
    number = params.page or 1
    if params.cursor and not params.page:
        time = read_cursor(params.cursor, "first_seen").value
        number += found.events.filter(first_seen__lte=time).count() // STORY_ROWS
    rows = found.events.select_related("message")
    page = numbered_page(rows, number, STORY_ROWS, totals["events"])
    return {
        "params": params,
        "cluster": cluster,
        "namespace": "" if params.kind in CLUSTER_SCOPED else params.namespace,
        "story": found,
        "totals": totals,
        "page": page,
        "longest_count": len(f"{max((event.count for event in page), default=0):,}"),
        **evidence([cluster], "events"),
    }
