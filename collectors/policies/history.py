"""Merges the entries that a batch brings into each template's stored history."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import msgspec
from django.conf import settings
from django.db.models import Model

from collectors.fields import to_micros
from collectors.policies.models import UNCHANGED, ComplianceEvent, Episode, Span, Template
from collectors.policies.records import Origin
from collectors.policies.texts import Texts
from collectors.policies.tracker import ABSENT, OVERFLOW, Derived, Key, Tracker
from collectors.storage import bulk

# Each entry, with the start of the gap before it if there is one.
Entries = dict[Key, datetime | None]

_decode = msgspec.json.Decoder(Tracker).decode


def merge(entries: Entries, key: Key, unseen_since: datetime | None) -> None:
    """One sight of an entry's predecessor closes the gap before it, whenever that comes."""
    known = entries.get(key, unseen_since)
    entries[key] = unseen_since and known


@dataclass
class History:
    template: Template
    tracker: Tracker
    arrived: Entries = field(default_factory=dict)

    @classmethod
    def of(cls, template: Template) -> "History":
        return cls(template, _decode(template.tracker) if template.tracker else Tracker())

    def sight(self, time: datetime | None, text: int, now: datetime, gap: datetime | None) -> None:
        """Take the present state of a polled object, if it is a change. These come in order."""
        last = next(reversed(self.arrived), self.tracker.last)
        if not last:
            self.arrived[min(time or now, now), text] = None
        elif text != last[1]:
            if not time or not last[0] < time <= now:
                time = max(now, last[0] + timedelta(microseconds=1))
            self.arrived[time, text] = gap if gap and gap < time else None

    def drop_known(self) -> bool:
        """Leave only what is news in `arrived`, and say if it all follows what is stored."""
        last = self.tracker.last
        if last:
            self._drop((entry[:2], entry[2]) for entry in self.tracker.newest)
        if last and self.arrived and (oldest := min(self.arrived)) <= last:
            self._drop(self.stored(time__gte=oldest[0], time__lte=max(self.arrived)[0]).items())
        return not last or all(key > last for key in self.arrived)

    def _drop(self, known: Iterable[tuple[Key, datetime | None]]) -> None:
        for key, gap in known:
            if key in self.arrived and (self.arrived[key] or not gap):
                del self.arrived[key]

    def stored(self, **filters: datetime) -> Entries:
        rows = ComplianceEvent.objects.filter(template=self.template, **filters)
        columns = rows.values_list("time", "message__digest", "unseen_since")
        return {(time, text): gap for time, text, gap in columns}

    def rewind(self) -> None:
        """Start again from the oldest stored event, to put a late arrival in its place."""
        stored, last = self.stored(), self.tracker.last
        if last and last not in stored:
            # Retention took the latest event, so an earlier one would pass for the present.
            self.arrived = {key: gap for key, gap in self.arrived.items() if key > last}
            return
        for key, gap in stored.items():
            merge(self.arrived, key, gap)
        self.tracker, oldest = Tracker(), min(self.arrived)[0]
        self.template.spans.exclude(kind=ABSENT).exclude(end__lt=oldest).delete()
        self.template.episodes.filter(last__gte=oldest).delete()


def record(histories: list[History], texts: Texts) -> list[tuple[datetime, datetime]]:
    """Store the arrivals and all that follows from them. Returns the gaps that they leave."""
    histories = [history for history in histories if history.arrived]
    texts.keep(text for history in histories for _, text in history.arrived)
    events, spans, episodes, gaps = [], [], [], []
    for history in histories:
        template, tracker, derived = history.template, history.tracker, Derived()
        of = template.cluster_id, template.pk
        had_events = bool(tracker.last)
        for key, gap in sorted(history.arrived.items()):
            time, text = key
            if template.origin != Origin.POLICY and tracker.last and tracker.last[1] == text:
                cause = UNCHANGED
                tracker.note(key)
            else:
                cause = tracker.add(key, texts[text], gap, settings.EPISODE_THRESHOLDS, derived)
            message = template.message_id = texts.key_of(text)
            events.append((*of, to_micros(time), message, str(cause), gap and to_micros(gap)))
        for (kind, start), end in derived.spans.items():
            spans.append((*of, str(kind), to_micros(start), end and to_micros(end)))
            if kind == OVERFLOW and had_events and end:
                gaps.append((start, end))
        for (kind, _), burst in derived.episodes.items():
            times = map(to_micros, (burst.start, burst.last, burst.end))
            episodes.append((*of, kind, *times, burst.count))
        template.fault = tracker.said.fault if tracker.said else ""
        template.fault_since = tracker.fault_since
        template.tracker = msgspec.json.encode(tracker).decode()
    _put(ComplianceEvent, events, ("time", "message_id"), ("cause", "unseen_since"))
    _put(Span, spans, ("kind", "start"), ("end",))
    _put(Episode, episodes, ("kind", "start"), ("last", "end", "count"))
    return gaps


def _put(
    model: type[Model], rows: Sequence[bulk.Row], key: Sequence[str], rest: Sequence[str]
) -> None:
    """Rows of cluster, template, `key` and `rest`. Instances would cost as much as the SQL."""
    columns = "cluster_id", "template_id", *key, *rest
    bulk.insert(model._meta.db_table, columns, rows, bulk.overwriting(rest, ("template_id", *key)))
