"""These functions render a page or its htmx fragment, and do what most pages' views need."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from collectors.clusters.models import Cluster
from dashboard.web.params import BadParameters

Row = TypeVar("Row")


def render_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Render only the `results` partial if htmx targets `#results`. `errors` make it a 422."""
    if request.headers.get("HX-Target") == "results":
        template += "#results"
    return render(request, template, context, status=422 if context.get("errors") else 200)


def is_refresh(request: HttpRequest) -> bool:
    """Say whether static/live.js sent this request to refresh a page that is already open."""
    return "Live-Refresh" in request.headers


def cluster_or_404(request: HttpRequest, name: str) -> Cluster:
    return get_object_or_404(Cluster.objects.visible_to(request.user), name=name)


def sort_rows(
    rows: Iterable[Row], sort: str, keys: Mapping[str, Callable[[Row], Any]]
) -> list[Row]:
    """`sort` is a key's name, with `-` for descending. Rows that tie stay in the order given."""
    key = keys.get(sort.removeprefix("-"))
    if key is None:
        raise BadParameters(sort=f"Sort by one of: {', '.join(keys)}.")
    return sorted(rows, key=key, reverse=sort.startswith("-"))
