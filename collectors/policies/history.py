"""This module merges a batch's entries into each template's stored history."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import msgspec
from django.db.models import Q

from collectors.policies.episodes import FLAP, FLOOD
from collectors.policies.messages.meaning import fingerprint
from collectors.policies.models import Checkpoint, ComplianceEvent, Template
from collectors.policies.tracker import ABSENT, OVERFLOW, Derived, Key, Tracker
from collectors.policies.versions import TRACKER_VERSION

# This maps each entry to the start of the gap before it, or to None if there is no gap.
Entries = dict[Key, datetime | None]

_decode = msgspec.json.Decoder(Tracker).decode


def merge(entries: Entries, key: Key, unseen_since: datetime | None) -> None:
    """Add an entry. If any reading showed no gap before it, then it has none."""
    known = entries.get(key, unseen_since)
    entries[key] = unseen_since and known


@dataclass
class History:
    template: Template
    tracker: Tracker
    arrived: Entries = field(default_factory=dict)
    derived: Derived = field(default_factory=Derived)
    # The template was stored before, but with an empty history.
    had_no_events: bool = False
    # The arrivals include events that were stored before.
    is_rewound: bool = False

    @classmethod
    def of(cls, template: Template) -> "History":
        tracker = _decode(template.tracker) if template.tracker else Tracker()
        return cls(template, tracker, had_no_events=bool(template.version) and not tracker.last)

    @property
    def is_outdated(self) -> bool:
        return self.template.rules_version != TRACKER_VERSION

    def add_if_changed(
        self, time: datetime | None, text: int, now: datetime, gap: datetime | None
    ) -> None:
        """Add a polled object's current text if it has changed. Polls give these in time order."""
        last = next(reversed(self.arrived), self.tracker.last)
        if not last:
            self.arrived[min(time or now, now), text] = None
        elif text != last[1]:
            if not time or not last[0] < time <= now:
                time = max(now, last[0] + timedelta(microseconds=1))
            self.arrived[time, text] = gap if gap and gap < time else None

    def drop_known(self) -> bool:
        """Drop the arrivals that are already stored, and return whether the rest need no replay."""
        last = self.tracker.last
        if last:
            self._drop((entry[:2], entry[2]) for entry in self.tracker.newest)
        if last and self.arrived and (oldest := min(self.arrived)) <= last:
            self._drop(self.stored(time__gte=oldest[0], time__lte=max(self.arrived)[0]).items())
        return not last or (not self.is_outdated and all(key > last for key in self.arrived))

    def _drop(self, known: Iterable[tuple[Key, datetime | None]]) -> None:
        for key, gap in known:
            if key in self.arrived and (self.arrived[key] or not gap):
                del self.arrived[key]

    def stored(self, **filters: datetime) -> Entries:
        rows = ComplianceEvent.objects.filter(template=self.template, **filters)
        columns = rows.values_list("time", "message__digest", "unseen_since")
        return {(time, text): gap for time, text, gap in columns}

    def rewind(self) -> None:
        """Reset the tracker to before the late arrivals, and add the later stored events to them.

        A history that other versions of the rules derived is replayed from its start.
        """
        template, last = self.template, self.tracker.last
        usable = template.checkpoints.order_by("-time")
        if self.is_outdated or not self.arrived:
            checkpoint = None
        else:
            checkpoint = usable.filter(time__lt=min(self.arrived)[0]).first()
        stored = self.stored(time__gt=checkpoint.time) if checkpoint else self.stored()
        if last and last not in stored:
            # Retention took the latest event, so an earlier one would pass for the present.
            self.arrived = {key: gap for key, gap in self.arrived.items() if key > last}
            self._reread_latest_message()
            return
        for key, gap in stored.items():
            merge(self.arrived, key, gap)
        self.is_rewound = bool(self.arrived)
        if checkpoint:
            self._restore(checkpoint)
        else:
            self.tracker, oldest = Tracker(), min(self.arrived)[0]
            template.spans.exclude(kind=ABSENT).exclude(end__lt=oldest).delete()
            template.episodes.filter(last__gte=oldest).delete()
            template.checkpoints.all().delete()

    def _restore(self, checkpoint: Checkpoint) -> None:
        template, time = self.template, checkpoint.time
        self.tracker = tracker = _decode(checkpoint.tracker)
        later = Q(start__gt=time) | Q(kind=OVERFLOW, end__gt=time)
        template.spans.exclude(kind=ABSENT).filter(later).delete()
        template.episodes.filter(last__gt=time).delete()
        template.checkpoints.filter(time__gt=time).delete()
        if tracker.latest and tracker.state_since:
            self.derived.spans[tracker.latest.state, tracker.state_since] = None
        for kind, detector in ((FLOOD, tracker.floods), (FLAP, tracker.flaps)):
            if detector.burst:
                self.derived.episodes[kind, detector.burst.start] = detector.burst

    def _reread_latest_message(self) -> None:
        if self.is_outdated and self.template.message:
            self.tracker.latest = fingerprint(self.template.message.text)
            self.tracker.recent = [self.tracker.latest.meaning]
