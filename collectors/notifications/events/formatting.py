"""This formats the patterns that a rule on events has found as one message."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Min, QuerySet, Sum
from django.http import QueryDict

from collectors.events.models import Event
from collectors.formats.formatting import counted, listed
from collectors.notifications.events.query import POLICY_KINDS
from collectors.notifications.models import Rule
from collectors.notifications.text import Draft, Level, link, moment, plain

SHOWN, NAMES_SHOWN = 15, 5


class Match(NamedTuple):
    """The query found events of this pattern, or of this policy, at or after `since`."""

    pattern: int
    type: str
    policy: str
    since: datetime
    last_seen: datetime
    # The patterns with the most occurrences are shown first.
    occurrences: int

    def among(self, events: QuerySet[Event]) -> QuerySet[Event]:
        recent = events.filter(last_seen__gte=self.since)
        if self.policy:
            return recent.filter(kind__in=POLICY_KINDS, object=self.policy, type=self.type)
        return recent.filter(pattern__digest=self.pattern)


def draft_of(rule: Rule, events: QuerySet[Event], matches: Sequence[Match]) -> Draft:
    ranked = sorted(matches, key=lambda it: (it.type != "Warning", -it.occurrences, it.pattern))
    level = Level.WARNING if ranked[0].type == "Warning" else Level.INFO
    paragraphs = [list(_paragraph(rule, it, it.among(events))) for it in ranked[:SHOWN]]
    them = "these" if ranked[1:] else "this"
    quiet = [f"The rule now stays quiet about {them} for {counted(rule.quiet_minutes, 'minute')}."]
    if len(ranked) == 1 and paragraphs[0]:
        [[title, *lines]] = paragraphs
        return Draft.of(title, [[*lines[:-1], *quiet, lines[-1]]], level)
    more = f"There are {len(ranked) - SHOWN:,} more. " * (len(ranked) > SHOWN)
    everything = _link(rule, min(it.since for it in ranked), view=["patterns"])
    ending = [f"{more}{quiet[0]} All of them:", everything]
    return Draft.of(f"Events: {counted(len(ranked), 'pattern')}", [*paragraphs, ending], level)


def _paragraph(rule: Rule, match: Match, events: QuerySet[Event]) -> Iterator[str]:
    latest = events.select_related("message").order_by("-last_seen", "-pk").first()
    if latest is None:  # Retention has only just deleted them.
        return
    totals = events.aggregate(
        times=Sum("count"), objects=Count("object_key", distinct=True), first=Min("first_seen")
    )
    clusters = sorted(events.values_list("cluster__name", flat=True).distinct())
    place = counted(len(clusters), "cluster") if clusters[1:] else clusters[0]
    what = plain(f"{latest.type} {latest.reason}", 150)
    yield f"Event: {what}, {counted(totals['times'], 'time')} on {place}"
    yield f"Cluster{'s' * (len(clusters) > 1)}: {listed(clusters, NAMES_SHOWN)}"
    name = "/".join(filter(None, [latest.namespace, latest.object]))
    others = f" and {totals['objects'] - 1:,} more" * (totals["objects"] > 1)
    yield f"Object: {plain(f'{latest.kind} {name}', 200)}{others}"
    yield f"Message: {plain(latest.message.body)}"
    yield f"Count: {totals['times']:,}, since {moment(totals['first'])}"
    if match.policy:
        yield _link(rule, match.since, object=[match.policy], type=[match.type])
    else:
        yield _link(rule, match.since, pattern=[str(match.pattern)], group=[])


def _link(rule: Rule, since: datetime, **filters: list[str]) -> str:
    query = {**dict(QueryDict(rule.events).lists()), **filters}
    narrowed = {"cluster": rule.clusters, "label": rule.labels, **query}
    return link("/events/", **narrowed, since=f"{since:%Y-%m-%dT%H:%M:%SZ}")
