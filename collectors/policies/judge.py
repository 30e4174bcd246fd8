"""Policy churn in one line, for the fleet overview."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Count
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.http import urlencode

from collectors.clusters.models import Cluster
from collectors.clusters.models import State as SourceState
from collectors.policies.blind_spots import SOURCES, Silence
from collectors.policies.models import ComplianceEvent, Episode, Span, Template
from collectors.policies.states import State
from collectors.policies.tracker import OVERFLOW
from collectors.policies.window import Window, ongoing
from collectors.subjects.judgement import Judgement
from collectors.subjects.summary import Summary, Tone

_SOURCES = {*SOURCES.values(), "managedclusters"}


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    return {pk: Judgement(summary) for pk, summary in _summaries(clusters).items()}


def _summaries(clusters: Sequence[Cluster]) -> dict[int, Summary]:
    window, silence = Window(clusters, timedelta(days=1)), Silence(clusters)
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    templates = Template.objects.filter(cluster__in=window.clusters, gone=False)
    groups = templates.values_list("cluster", "origin", "managed_cluster", "state")
    for cluster, origin, managed, state, count in groups.annotate(count=Count("*")):
        counts[cluster][silence.state(cluster, origin, managed, state)] += count
    episodes = Episode.objects.filter(ongoing(window)).values_list("cluster", "kind")
    for cluster, kind, count in episodes.annotate(count=Count("*")):
        counts[cluster][kind] = count
    events = ComplianceEvent.objects.reported().filter(window.events()).values_list("cluster")
    totals = dict(events.annotate(count=Count("*")))
    overflows = Span.objects.filter(window.overlapping(), kind=OVERFLOW)
    incomplete = set(overflows.values_list("cluster", flat=True).distinct())
    return {
        each.pk: _summary(each, counts[each.pk], totals.get(each.pk, 0), each.pk in incomplete)
        for each in clusters
    }


def _summary(cluster: Cluster, counts: Counter[str], events: int, incomplete: bool) -> Summary:
    url = f"{reverse('policies')}?cluster={cluster.name}"
    detail = f"{'at least ' * incomplete}{intcomma(events)} event{pluralize(events)} in 24 h"
    if churning := [
        f"{n} {kind}{pluralize(n)}" for kind in ("flood", "flap") if (n := counts[kind])
    ]:
        return Summary(Tone.BAD, ", ".join(churning), url, detail, events)
    for state, tone, words in (
        (State.NONCOMPLIANT, Tone.WARN, "not compliant"),
        (State.PENDING, Tone.UNKNOWN, "pending"),
        (State.UNKNOWN, Tone.UNKNOWN, "unknown"),
    ):
        if counts[state]:
            return Summary(tone, f"{intcomma(counts[state])} {words}", url, detail, events)
    for source in cluster.statuses.values():
        if source.name in _SOURCES and source.state not in (
            SourceState.OK,
            SourceState.NOT_INSTALLED,
        ):
            return Summary(
                Tone.UNKNOWN, "Unknown", url, f"{source.kind.title}: {source.state.label}"
            )
    if counts[State.COMPLIANT]:
        return Summary(Tone.OK, "Compliant", url, detail, events)
    if cluster.hub_id:
        query = urlencode({"managed_cluster": cluster.name_on_hub or cluster.name})
        return Summary(Tone.NONE, "On its hub", f"{reverse('policies')}?{query}")
    return Summary(Tone.NONE, "Not in the files" if cluster.is_snapshot else "No policies", url)
