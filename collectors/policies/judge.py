"""This module judges each cluster's policies, giving a summary and a list of problems."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Count, Min, Q
from django.template.defaultfilters import pluralize
from django.utils.http import urlencode

from collectors.clusters.models import Cluster
from collectors.clusters.models import State as SourceState
from collectors.formats.formatting import counted
from collectors.policies import from_hub
from collectors.policies.applied.problems import add_faults
from collectors.policies.episodes import FLAP, FLOOD
from collectors.policies.models import ComplianceEvent, Episode, Span, Template
from collectors.policies.problems import Problems
from collectors.policies.records import SOURCE_OF
from collectors.policies.replay import replay_outdated
from collectors.policies.rollups.refresh import refresh_rollups
from collectors.policies.sources import clusters_denying_standalone
from collectors.policies.states import State
from collectors.policies.tracker import OVERFLOW
from collectors.policies.window import Window
from collectors.storage.bulk import ids_in
from collectors.subjects.judgement import Judgement
from collectors.subjects.summary import Summary, Tone

DAY = timedelta(days=1)
# The count of a day's events falls as time passes. It is made again at most this often.
RECOUNT_AFTER = timedelta(minutes=15)
EVENTS = "events"
# An assessment has this among its figures if standalone policies may not be listed.
DENIES_STANDALONE = "denies_standalone"

_STATE_WORDS = (
    (State.NONCOMPLIANT, Tone.WARN, "not compliant"),
    (State.PENDING, Tone.UNKNOWN, "pending"),
    (State.UNKNOWN, Tone.UNKNOWN, "unknown"),
)


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    replay_outdated(clusters)
    refresh_rollups(clusters)
    window, ids = Window(DAY), ids_in([cluster.pk for cluster in clusters])
    counts = _count_states(clusters)
    changes: defaultdict[int, list[datetime]] = defaultdict(list)
    ongoing = Episode.objects.filter(window.ongoing(), cluster__in=ids)
    episodes = list(ongoing.select_related("cluster", "template__message").order_by("template"))
    for episode in episodes:
        counts[episode.cluster_id][episode.kind] += 1
        changes[episode.cluster_id].append(episode.end)
    for pk, count, oldest in _count_events(clusters, window):
        counts[pk][EVENTS] = count
        changes[pk].append(max(oldest + DAY, window.now + RECOUNT_AFTER))
    for pk in _overflowed(clusters, window):
        counts[pk][OVERFLOW] = 1
    problems, denying = Problems(clusters, episodes), clusters_denying_standalone(clusters)
    judgements, on_hubs = {}, from_hub.reports_on(clusters, window)
    for cluster in clusters:
        own, is_denying = counts[cluster.pk], cluster.pk in denying
        if on_hub := on_hubs.get(cluster.pk):
            changes[cluster.pk] += on_hub.changes
        figures = {kind: own[kind] for kind in (FLOOD, FLAP) if own[kind] or _is_read(cluster)}
        judgements[cluster.pk] = Judgement(
            _summary(cluster, own, on_hub, is_denying),
            problems.of(cluster),
            sources=from_hub.sources_of(cluster) if on_hub else None,
            valid_until=None if cluster.is_snapshot else min(changes[cluster.pk], default=None),
            figures=figures | ({DENIES_STANDALONE: 1} if is_denying else {}),
            can_close=problems.closing_rule(cluster),
        )
    add_faults(clusters, judgements)
    return judgements


def _count_states(clusters: Sequence[Cluster]) -> defaultdict[int, Counter[str]]:
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    templates = Template.objects.filter(cluster__in=ids_in([cluster.pk for cluster in clusters]))
    groups = templates.values_list("cluster", "state", "gone", "unavailable_since", "is_unread")
    for cluster, state, gone, unavailable, is_unread, count in groups.annotate(count=Count("*")):
        if is_unread or not gone:
            counts[cluster][State.UNKNOWN if unavailable or is_unread else state] += count
    return counts


def _count_events(clusters: Sequence[Cluster], window: Window) -> list[tuple[int, int, datetime]]:
    """Return each cluster's id, its number of events in the window, and the time of the first."""
    events = ComplianceEvent.objects.reported().filter(_in_window(clusters, window, "time"))
    return list(events.values_list("cluster").annotate(Count("pk"), Min("time")))


def _overflowed(clusters: Sequence[Cluster], window: Window) -> set[int]:
    spans = Span.objects.filter(_in_window(clusters, window, "end", kind=OVERFLOW))
    return set(spans.values_list("cluster", flat=True).distinct())


def _in_window(clusters: Sequence[Cluster], window: Window, column: str, **more: str) -> Q:
    """Match the rows in each cluster's window. The starts are literals, so an index can be used."""
    starts = defaultdict(list)
    for cluster in clusters:
        starts[window.bounds(cluster)[0]].append(cluster.pk)
    each = (Q(cluster__in=ids, **more, **{f"{column}__gte": it}) for it, ids in starts.items())
    return Q(*each, _connector=Q.OR)


def _is_read(cluster: Cluster) -> bool:
    """Say whether the cluster has any source of policies, without which a zero means nothing."""
    statuses = filter(None, map(cluster.statuses.get, SOURCE_OF.values()))
    return any(status.outcome == SourceState.OK for status in statuses)


def _summary(
    cluster: Cluster, counts: Counter[str], on_hub: from_hub.Report | None, is_denying: bool
) -> Summary:
    query, events = {"cluster": cluster.name}, counts[EVENTS]
    detail = f"{'at least ' * counts[OVERFLOW]}{intcomma(events)} event{pluralize(events)} in 24 h"
    if on_hub and (on_hub.counts or not counts):
        query = {"managed_cluster": cluster.managed_name}
        counts, detail = counts + on_hub.counts, "From its hub"
    url = f"/policies/?{urlencode(query)}"
    caveat = "no permission to list standalone policies" * is_denying
    detail = " · ".join(filter(None, [detail, caveat]))
    if churn := [f"{n} {kind}{pluralize(n)}" for kind in (FLOOD, FLAP) if (n := counts[kind])]:
        return Summary(Tone.BAD, ", ".join(churn), url, detail, events)
    for state, tone, words in _STATE_WORDS:
        if counts[state]:
            text = f"{counted(counts[state], 'template')} {words}"
            return Summary(tone, text, url, detail, events)
    if counts[State.COMPLIANT]:
        return Summary(Tone.OK, "Compliant", url, detail, events)
    reporter = cluster.hub if on_hub and cluster.hub else cluster
    if reporter.is_snapshot:
        return Summary(Tone.UNKNOWN, "Not in the files", url, caveat)
    return Summary(Tone.NONE, "No policies", url, caveat)
