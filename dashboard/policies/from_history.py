"""This module counts churn in the database, from the events and intervals of any templates."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, FloatField, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Cast

from collectors.fields import micros, to_micros
from collectors.policies.causes import NOISE
from collectors.policies.models import ComplianceEvent, Episode, Span, StateInterval, Template
from collectors.policies.states import State
from collectors.policies.tracker import OVERFLOW
from collectors.policies.window import Window, not_ended_before
from dashboard.policies.churn import SPARKLINE_STEPS, Churn, Policy
from dashboard.policies.doubts import Doubts

BY_TEMPLATE, BY_POLICY = "template", "template__policy_key"
MEANING = "message__gist", "message__rules", "message__detail"


@dataclass(frozen=True)
class History:
    """Each method adds to `churns`, whose keys are the values of the column `by`.

    A key that a poll added after `churns` was made is left for the next request.
    """

    templates: QuerySet[Template]
    window: Window
    by: str
    churns: Mapping[int, Churn]

    def add_counts(self) -> None:
        for churn, cause, *meaning, count in self._grouped(self._events(), "cause", *MEANING):
            churn.events += count
            churn.noisy_events += count * (cause in NOISE)
            churn.causes[cause] += count
            churn.distinct_meanings.add(tuple(meaning))
        shown = self.window.overlapping() & Q(template__in=self.templates)
        for churn, kind, _ in self._grouped(Span.objects.filter(shown), "kind"):
            churn.lower_bound |= kind == OVERFLOW
        length = Sum(Cast(self.window.overlap(), FloatField()))
        for churn, state, total in self._grouped(
            StateInterval.objects.filter(shown), "state", total=length
        ):
            churn.add_time(state, total)

    def add_activity(self) -> None:
        events = self._events().annotate(age=self.window.age(SPARKLINE_STEPS))
        for churn, age, count in self._grouped(events, "age"):
            churn.events_by_age[max(0, age)] += count

    def add_episodes(self) -> None:
        for churn, kind, count in self._grouped(ongoing_in(self.templates, self.window), "kind"):
            churn.ongoing[kind] = count

    def discount_unread_time(self, doubts: Doubts) -> None:
        """Count as Unknown the time since a template that can't be trusted was last read."""
        if not doubts.unread:
            return
        # This is the part of the window that wasn't read, by cluster and origin, in microseconds.
        unread = {
            (pk, origin): (to_micros(max(first, since)), to_micros(last))
            for (pk, origin), since in doubts.unread.items()
            for first, last in [self.window.bounds(doubts.clusters[pk])]
        }
        # Few templates are in doubt, so the query starts from them.
        templates = doubts.untrusted(self.templates).filter(
            not_ended_before(min(doubts.unread.values()), "intervals__end"), intervals__isnull=False
        )
        times = map(micros, ("seen_at", "intervals__start", "intervals__end"))
        by = "pk" if self.by == BY_TEMPLATE else "policy_key"
        rows = templates.values_list(by, "cluster", "origin", "intervals__state", *times)
        for key, cluster, origin, state, seen_at, start, end in rows.iterator():
            first, last = unread[cluster, origin]
            length = min(end or last, last) - max(start, first, seen_at)
            if length > 0 and key in self.churns:
                self.churns[key].add_time(state, -length)
                self.churns[key].add_time(State.UNKNOWN, length)

    def _events(self) -> QuerySet[ComplianceEvent]:
        events = ComplianceEvent.objects.reported()
        return events.filter(self.window.events(), template__in=self.templates)

    def _grouped(self, rows: QuerySet[Any], *columns: str, total: Any = None) -> list[Any]:
        groups = rows.values_list(self.by, *columns).annotate(total=total or Count("*"))
        return [(self.churns[key], *rest) for key, *rest in groups if key in self.churns]


def ongoing_in(templates: QuerySet[Template], window: Window) -> QuerySet[Episode]:
    """Return these templates' ongoing episodes. Few exist, so the query starts from them."""
    is_listed = Exists(templates.filter(pk=OuterRef("template")))
    return Episode.objects.filter(window.ongoing(), is_listed)


def policies_of(templates: QuerySet[Template]) -> dict[int, Policy]:
    """Return the policies with their present state as it was stored, and no churn yet."""
    policies: defaultdict[int, Policy] = defaultdict(Policy)
    facts = templates.values_list("policy_key", "severity", "gone", "holder__recreated")
    for key, severity, gone, recreated in facts.distinct():
        policy = policies[key]
        (policy.former_severities if gone else policy.severities).add(severity)
        policy.recreated |= recreated and not gone
    for key, counts in count_replicas(templates).items():
        policies[key].replicas.update(counts)
    return dict(policies)


def count_replicas(templates: QuerySet[Template]) -> dict[int, dict[str, int]]:
    """Count each policy's replicas by the worst state of their templates."""
    heard, states = Q(unavailable_since__isnull=True, is_unread=False), list(State)
    at_least_as_bad = {}
    for rank, state in enumerate(states):
        as_bad = Q(state__in=states[: rank + 1])
        as_bad = as_bad | ~heard if State.UNKNOWN in states[: rank + 1] else as_bad & heard
        at_least_as_bad[state.name] = Count("replica_key", distinct=True, filter=as_bad)
    existing = templates.filter(Q(gone=False) | Q(is_unread=True))
    rows = existing.values_list("policy_key").annotate(**at_least_as_bad)
    return {
        key: {state: n - worse for state, n, worse in zip(states, sums, [0, *sums], strict=False)}
        for key, *sums in rows
    }
