"""The one query behind the churn table, a policy's page, the CSV and the API."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db.models import BigIntegerField, Count, ExpressionWrapper, F, Q

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.policies.blind_spots import Silence
from collectors.policies.models import ComplianceEvent, Episode, Span, Template
from collectors.policies.states import State
from collectors.policies.timeline import Stretch, timeline
from collectors.policies.tracker import ABSENT, OVERFLOW
from collectors.policies.window import Window, ongoing
from dashboard.policies.rows import BUCKETS, Row

_COLUMNS = (
    *("pk", "origin", "managed_cluster", "policy", "name", "kind", "severity", "standards"),
    *("state", "gone", "seen_at", "holder__recreated", "fault", "fault_since"),
)


def clusters_for(user: Any) -> list[Cluster]:
    return with_sources(Cluster.objects.visible_to(user))


def churn(window: Window, **only: Any) -> list[Row]:
    """A row for each template of the window's clusters; `only` filters the templates."""
    templates = Template.objects.filter(cluster__in=window.clusters, **only)
    rows = {
        values[0]: Row(window.clusters[cluster], *values)
        for cluster, *values in templates.values_list("cluster", *_COLUMNS)
    }
    chosen = Q(template__in=templates) if only else Q()
    _add_events(rows, window, chosen)
    _add_states(rows, window, chosen)
    for episode in Episode.objects.filter(chosen, ongoing(window)).order_by("start", "kind"):
        if row := rows.get(episode.template_id):
            row.ongoing.append(episode)
    return sorted(rows.values(), key=order_of)


def order_of(row: Row) -> tuple[Any, ...]:
    return row.cluster.name, row.managed_cluster, row.policy, row.template, row.pk


def _add_events(rows: dict[int, Row], window: Window, chosen: Q) -> None:
    """A template that a poll added since `rows` was read is left for the next request."""
    width = max(1, window.drawn // timedelta(microseconds=BUCKETS))
    bucket = ExpressionWrapper((window.end_in_sql() - F("time")) / width, BigIntegerField())
    events = ComplianceEvent.objects.reported().filter(chosen, window.events())
    said = events.values_list(
        "template", "cause", "message__gist", "message__rules", "message__detail"
    )
    for template, cause, gist, rules, detail, count in said.annotate(count=Count("*")):
        if row := rows.get(template):
            row.causes[cause] += count
            row.said.add((gist, rules, detail))
    buckets = events.annotate(age=bucket).values_list("template", "age")
    for template, age, count in buckets.annotate(count=Count("*")):
        if row := rows.get(template):
            row.buckets[max(0, age)] += count


def _add_states(rows: dict[int, Row], window: Window, chosen: Q) -> None:
    silence = Silence(window.clusters.values())
    spans = defaultdict(list)
    found = Span.objects.filter(chosen, window.overlapping())
    for template, start, end, kind in found.values_list("template", "start", "end", "kind"):
        spans[template].append(Stretch(start, end, kind))
    for row in rows.values():
        cluster, own = row.cluster.pk, spans[row.pk]
        row.unavailable_since = silence.unavailable_since(cluster, row.managed_cluster)
        if unread := silence.unread.get((cluster, row.origin)):
            row.unread_since = max(unread, row.seen_at)
        if not row.gone:
            row.state = silence.state(cluster, row.origin, row.managed_cluster, row.reported)
        row.lower_bound = any(span.state == OVERFLOW for span in own)
        blind = [span for span in own if span.state in (OVERFLOW, ABSENT)]
        blind += silence.outages(cluster, row.managed_cluster)
        if row.unread_since:
            blind.append(Stretch(row.unread_since, None, State.UNKNOWN))
        end = min(window.end[cluster], row.seen_at) if row.gone else window.end[cluster]
        states = [span for span in own if span.state not in (OVERFLOW, ABSENT)]
        start = window.start[cluster]
        row.set_band(timeline(states, blind, start, end), start, window.end[cluster])
