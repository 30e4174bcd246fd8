"""These views serve the explorer's page, and the fragments that it loads."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from collectors.events.regroup import is_regrouping
from dashboard.events import table
from dashboard.events.cells import linked_cells
from dashboard.events.chart import timeline
from dashboard.events.exports import export
from dashboard.events.filters import FIELDS, RANGES, PageFilters
from dashboard.events.links import Links
from dashboard.events.patterns import folds
from dashboard.events.repeats import counts_in_range
from dashboard.events.selection import Selection
from dashboard.events.suggestions import suggest
from dashboard.templatetags.evidence import evidence
from dashboard.web.pages import is_refresh, render_page
from dashboard.web.params import BadParameters

ROWS = 100
FOLDS = 300


def explorer(request: HttpRequest) -> HttpResponseBase:
    links = Links(request.GET)
    context: dict[str, Any] = {
        "links": links,
        "fields": FIELDS,
        "presets": {name: links.to_range(name) for name in RANGES},
        "events_tab": links.to(view=None),
        "all_time": links.to_range(None),
    }
    try:
        filters = PageFilters.read(request.GET)
        selection = Selection.of(request.user, filters)
        if filters.format:
            return export(selection)
        context |= (_folds if filters.view == "patterns" else _rows)(selection, links)
    except BadParameters as error:
        return render_page(request, "events/explorer.html", {**context, "errors": error.messages})
    context |= {"selection": selection, "filters": filters, "sort": filters.sort}
    context |= evidence(selection.clusters, "events")
    context["live"] = selection.is_live and not filters.cursor
    # A new page shows its rows at once and then asks for the chart. A refresh brings both.
    if is_refresh(request):
        context |= _timeline(selection, links)
    return render_page(request, "events/explorer.html", context)


def _rows(selection: Selection, links: Links) -> dict[str, Any]:
    rows = table.page(selection.events(), selection.filters.sort, selection.filters.cursor, ROWS)
    counts = counts_in_range(selection, rows.events)
    labels = [
        f"{it.count:,}" if counts[it.pk] == it.count else f"{counts[it.pk]:,} of {it.count:,}"
        for it in rows.events
    ]
    return {
        "rows": rows,
        "table_rows": list(zip(rows.events, labels, linked_cells(rows.events, links), strict=True)),
        "longest_count": max(map(len, labels), default=0),
        "crosses_range": any(counts[it.pk] != it.count for it in rows.events),
    }


def _folds(selection: Selection, links: Links) -> dict[str, Any]:
    found = folds(selection)
    return {
        "folds": found[:FOLDS],
        "more_folds": max(0, len(found) - FOLDS),
        "problems": sum(fold.example.problem for fold in found),
        "longest_count": len(f"{max((fold.total for fold in found), default=0):,}"),
        "is_regrouping": is_regrouping(),
        "patterns_link": links.prefix("group", "pattern"),
        "events_link": links.prefix("group", "pattern", "view"),
    }


def _timeline(selection: Selection, links: Links) -> dict[str, Any]:
    found = timeline(selection)
    return {
        "timeline": found,
        "warnings_link": links.to(type="Warning", not_type=None),
        "earlier_link": links.to(until=f"{found.drawn_from:%Y-%m-%dT%H:%M:%SZ}"),
        "only_warnings": {it.casefold() for it in selection.filters.type} == {"warning"},
    }


def _showing_errors(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except BadParameters as error:
            return render(request, "_errors.html", {"errors": error.messages}, status=422)

    return checked


@_showing_errors
def chart(request: HttpRequest) -> HttpResponse:
    selection = Selection.of(request.user, PageFilters.read(request.GET))
    return render(request, "events/_timeline.html", _timeline(selection, Links(request.GET)))


@_showing_errors
def variants(request: HttpRequest) -> HttpResponse:
    selection = Selection.of(request.user, PageFilters.read(request.GET))
    context = {**_folds(selection, Links(request.GET)), "selection": selection}
    return render(request, "events/_folds.html", context)


class SuggestionFilters(PageFilters):
    typed: str = ""


@_showing_errors
def suggestions(request: HttpRequest, field: str) -> HttpResponse:
    if field not in FIELDS:
        raise Http404
    filters = SuggestionFilters.read(request.GET)
    # The field's own filter is left out, as another value of it widens the choice.
    wider = filters.model_copy(update={field: [], "sort": "-last_seen"})
    values = suggest(Selection.of(request.user, wider), field, filters.typed)
    return render(request, "events/_options.html", {"values": values})
