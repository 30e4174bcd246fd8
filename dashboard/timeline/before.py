"""This view lists what changed just before a moment, with the related changes first."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from pydantic import Field

from collectors.clusters.models import Cluster
from collectors.events.models import Pattern
from collectors.health.parts import parts_of
from dashboard.events.filters import Digest
from dashboard.timeline.evidence import LANES, Evidence
from dashboard.timeline.queries import Places
from dashboard.timeline.relations import Focus
from dashboard.timeline.rows import Row, rows_of
from dashboard.timeline.window import TimelineParams, Window
from dashboard.web.cluster_filter import ClusterParams
from dashboard.web.pages import render_page
from dashboard.web.params import BadParameters, Time

MINUTES = (5, 15, 30, 60, 180, 1440)
# This many of the latest changes are searched for related ones, and this many of each sort listed.
MOST_SEARCHED, MOST_LISTED = 2000, 50


class BeforeParams(ClusterParams):
    at: Time = Field(ge=datetime(1971, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
    minutes: int = Field(30, ge=1, le=1440)
    kind: str = ""
    namespace: str = ""
    name: str = ""
    node: str = ""
    # Given a pattern, the object is that of the first event with its reason and kind from `at` on.
    pattern: Digest | None = None


def just_before(request: HttpRequest) -> HttpResponse:
    try:
        context = _context(request, BeforeParams.read(request.GET))
    except BadParameters as error:
        context = {"errors": error.messages}
    return render_page(request, "timeline/before.html", context)


def _context(request: HttpRequest, params: BeforeParams) -> dict[str, Any]:
    places = Places.of(request.user, params)
    if not places.clusters:
        raise BadParameters(cluster="No cluster matches.")
    since, until = params.at - timedelta(minutes=params.minutes), params.at + timedelta.resolution
    window = Window(places, TimelineParams.model_validate({}), since, until)
    focus = _focus(places.only, params) if places.only else None
    changes = window.changes().order_by("-time", "-pk")
    if focus:
        changes = changes.exclude(time=params.at, kind=focus.kind, name=focus.name)
    related, others = _split(rows_of(changes[:MOST_SEARCHED], places), focus)
    evidence = Evidence(window)
    unread = [lane for lane in LANES if evidence.why_unread(lane)]
    unseen = [lane for lane in LANES if lane not in unread and evidence.gaps(lane)]
    return {
        "params": params,
        "window": window,
        "focus": focus,
        "choices": MINUTES,
        "total": changes.count(),
        "related_count": len(related),
        "related": related[:MOST_LISTED],
        "others": others[:MOST_LISTED],
        "listed": len(related[:MOST_LISTED] + others[:MOST_LISTED]),
        "unseen": [LANES[lane].title for lane in unseen],
        "unread": [LANES[lane].title for lane in unread],
        "most_searched": MOST_SEARCHED,
        "later": params.at + timedelta(minutes=params.minutes / 4),
    }


def _focus(cluster: Cluster, params: BeforeParams) -> Focus | None:
    about: Any = params.kind, params.namespace, params.name, params.node
    if params.pattern is not None:
        group = Pattern.objects.filter(digest=params.pattern)
        events = cluster.events.filter(
            last_seen__gte=params.at,
            reason__in=group.values("reason"),
            kind__in=group.values("kind"),
        )
        began_then = events.filter(first_seen=params.at)
        events = (began_then if began_then.exists() else events).order_by("first_seen", "pk")
        about = events.values_list("kind", "namespace", "object", "node").first() or about
    return Focus(parts_of([cluster])[0], *about) if any(about) else None


def _split(rows: list[Row], focus: Focus | None) -> tuple[list[Row], list[Row]]:
    """Return the related rows, nearest first, and the others. Each keeps its order otherwise."""
    ranked, others = [], []
    for row in rows:
        if focus and (relation := focus.relation_to(row.change)):
            ranked.append((relation[0], replace(row, relation=relation[1])))
        else:
            others.append(row)
    return [row for _, row in sorted(ranked, key=lambda it: it[0])], others
