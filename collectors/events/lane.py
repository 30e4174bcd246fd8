"""This puts a warning's pattern on the timeline when it is new to a cluster, or when it bursts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Min, QuerySet

from collectors.clusters.models import Cluster
from collectors.events.models import Event, Observation, Sighting
from collectors.events.occurrences import HOUR, SLOT, Span, slot_of
from collectors.fields import digest, from_micros, micros, to_micros
from collectors.findings.changes.moments import insert_changes
from collectors.findings.models import Change, ChangeTone, Lane
from collectors.storage.bulk import ids_in

NEW, BURST = "new", "burst"
# A pattern is new, or has a usual rate, only after the cluster's events go back this far.
LEAST_HISTORY = HOUR // 2
USUAL_OVER = 6 * HOUR
# In its five minutes, a burst has this many occurrences, and this many times the usual number.
LEAST_BURST, TIMES_USUAL = 20, 5


class _Anomaly(NamedTuple):
    """A pattern was new, or began to burst, at this time. `word` says which."""

    pattern: int
    time: int
    word: str
    event: int
    remark: str


class _Counts:
    """This counts some patterns' occurrences in each five minutes, from a time on."""

    def __init__(self, cluster: Cluster, patterns: Collection[int], low: int) -> None:
        self.slots: defaultdict[int, Counter[int]] = defaultdict(Counter)
        # This has the earliest occurrence in each pattern's slot, and its event.
        self.first: dict[tuple[int, int], tuple[int, int]] = {}
        events = Event.objects.filter(pattern__in=ids_in(patterns), cluster=cluster)
        events = events.filter(last_seen__gte=low)
        pattern_of, spans = {}, []
        for pk, pattern, time in events.values_list("pk", "pattern", micros("first_seen")):
            pattern_of[pk] = pattern
            if time >= low:
                spans.append((time, 0, time, 1, pk))
        repeats = Observation.objects.filter(event__in=ids_in(pattern_of), seen__gte=low)
        spans += repeats.values_list(*Span._fields, "event")
        # In this order, the first span to reach a slot has the slot's earliest occurrence.
        for since, before, seen, total, pk in sorted(spans):
            slots = self.slots[pattern := pattern_of[pk]]
            for slot, occurrences in Span(since, before, seen, total).spread(SLOT, low):
                if slot not in slots:
                    self.first[pattern, slot] = max(slot, since), pk
                slots[slot] += occurrences


class WarningChanges:
    """These are a cluster's changes in the warnings lane from a time on, made from its events."""

    def __init__(self, cluster: Cluster, since: datetime) -> None:
        self.cluster, self.low = cluster, slot_of(to_micros(since))
        seen = Sighting.objects.filter(cluster=cluster, last_seen__gte=self.low)
        firsts = seen.filter(pattern__problem=True).values_list("pattern", "first_seen")
        self.first_seen = {pattern: to_micros(time) for pattern, time in firsts}
        self.anomalies: list[_Anomaly] = []
        if self.first_seen:
            counts = _Counts(cluster, self.first_seen, self.low - SLOT)
            self.anomalies = [*self._new(counts), *self._bursts(counts)]

    def store(self) -> None:
        """An older file can show that a pattern wasn't new after all, so its row may go again."""
        rows = self.cluster.changes.filter(lane=Lane.WARNINGS, time__gte=self.low)
        stored = {row[1:]: row[0] for row in rows.values_list("pk", "series", "time")}
        found = {
            (self._series(anomaly), from_micros(anomaly.time)): anomaly
            for anomaly in self.anomalies
        }
        if outdated := [pk for key, pk in stored.items() if key not in found]:
            Change.objects.filter(pk__in=ids_in(outdated)).delete()
        if new := [it for key, it in found.items() if key not in stored]:
            new.sort(key=lambda it: (it.time, it.pattern))
            events = Event.objects.filter(pk__in=ids_in([anomaly.event for anomaly in new]))
            insert_changes(self.cluster, self._changes(new, events))

    def _new(self, counts: _Counts) -> Iterator[_Anomaly]:
        recent = {pattern: time for pattern, time in self.first_seen.items() if time >= self.low}
        known_from = self._known_from() if recent else 0
        for pattern, time in recent.items():
            if time >= known_from and (first := counts.first.get((pattern, slot_of(time)))):
                yield _Anomaly(pattern, time, NEW, first[1], "")

    def _known_from(self) -> int:
        """Return the time after which a first sighting isn't just the start of the history."""
        oldest = self.cluster.events.aggregate(it=Min("last_seen"))["it"] or self.cluster.now()
        added = self.cluster.created_at.replace(microsecond=0)
        if self.cluster.is_snapshot:
            return to_micros(oldest) + LEAST_HISTORY
        return min(to_micros(oldest) + LEAST_HISTORY, to_micros(added + timedelta(seconds=1)))

    def _bursts(self, counts: _Counts) -> Iterator[_Anomaly]:
        """Only a slot with twice as many as the one before begins a burst."""
        rises = [
            (pattern, slot, count)
            for pattern, slots in counts.slots.items()
            for slot, count in slots.items()
            if slot >= max(self.low, self.first_seen[pattern] + LEAST_HISTORY)
            and count >= max(LEAST_BURST, 2 * slots[slot - SLOT])
        ]
        if not rises:
            return
        past = _Counts(self.cluster, {it[0] for it in rises}, self.low - USUAL_OVER).slots
        for pattern, slot, count in rises:
            slots = range(max(slot - USUAL_OVER, slot_of(self.first_seen[pattern])), slot, SLOT)
            usual = sum(past[pattern][each] for each in slots) / len(slots)
            if count >= TIMES_USUAL * usual:
                time, event = counts.first[pattern, slot]
                remark = f"At least {count:,} in five minutes, where {usual:,.1f} is usual. "
                yield _Anomaly(pattern, time, BURST, event, remark)

    def _series(self, anomaly: _Anomaly) -> int:
        return digest(self.cluster.pk, Lane.WARNINGS, anomaly.pattern, anomaly.word)

    def _changes(self, anomalies: list[_Anomaly], events: QuerySet[Event]) -> Iterator[Change]:
        by_id = {event.pk: event for event in events.select_related("pattern", "message")}
        for anomaly in anomalies:
            if event := by_id.get(anomaly.event):  # Retention may have taken it meanwhile.
                yield Change(
                    series=self._series(anomaly),
                    time=from_micros(anomaly.time),
                    until=from_micros(anomaly.time),
                    lane=Lane.WARNINGS,
                    kind=event.kind,
                    namespace=event.namespace,
                    name=event.object,
                    what=event.reason,
                    after=anomaly.word,
                    message=anomaly.remark + event.message.body,
                    tone=ChangeTone.WARN,
                    node=event.node,
                    url=f"/events/?cluster={self.cluster.name}&pattern={event.pattern.digest}",
                )
