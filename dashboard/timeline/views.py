"""This view serves the timeline, and its exports."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase

from collectors.findings.answers import PAGE_SECONDS, bring_up_to_date
from collectors.health.parts import parts_of
from dashboard.events.filters import RANGES
from dashboard.templatetags.evidence import evidence
from dashboard.timeline.chart import Chart
from dashboard.timeline.evidence import LANES, SOURCES
from dashboard.timeline.exports import export
from dashboard.timeline.queries import Places
from dashboard.timeline.rows import rows_of
from dashboard.timeline.updates import update_story
from dashboard.timeline.window import ALL, TimelineParams, Window
from dashboard.web.pages import render_page
from dashboard.web.paging import numbered_page
from dashboard.web.params import BadParameters

ROWS = 50


def timeline(request: HttpRequest) -> HttpResponseBase:
    context: dict[str, Any] = {"lanes": LANES, "presets": [*RANGES, ALL]}
    try:
        params = context["params"] = TimelineParams.read(request.GET)
        bring_up_to_date(params.clusters(request.user), seconds=PAGE_SECONDS)
        window = Window.of(Places.of(request.user, params), params)
        if params.format:
            return export(window)
        context |= _results(window) if window.places.clusters else {}
    except BadParameters as error:
        context["errors"] = error.messages
    return render_page(request, "timeline/timeline.html", context)


def _results(window: Window) -> dict[str, Any]:
    places = window.places
    page = numbered_page(window.changes().order_by("-time", "-pk"), window.params.page, ROWS)
    context = {
        "window": window,
        "chart": Chart(window),
        "page": page,
        "rows": rows_of(page, places),
        **evidence(places.clusters, *SOURCES),
    }
    if places.only:
        context["story"] = update_story(parts_of([places.only])[0], window.since, window.until)
    return context
