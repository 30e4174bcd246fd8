"""A tracker follows one template's events in time order, and derives causes, spans and episodes.

It is small and is stored with its template, so new events are judged without reading the old ones.
After an event that arrives out of order, it is run again from a checkpoint.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from collectors.policies.causes import NOISE, Cause, cause_of, remember
from collectors.policies.episodes import FLAP, FLOOD, Burst, Detector, Threshold
from collectors.policies.messages.meaning import Fingerprint, Meaning
from collectors.policies.records import BEGINNING, HISTORY_LENGTH
from collectors.policies.states import State

# In this kind of span, events may have left the history before anyone read them.
OVERFLOW = "overflow"
# This kind of span lies between the deletion of a policy and its return.
ABSENT = "absent"
UNSEEN = OVERFLOW, ABSENT

# An event's key is its time and the digest of its text, which also breaks ties.
Key = tuple[datetime, int]


@dataclass
class Derived:
    """This holds the spans and episodes that some events changed, by kind and start."""

    spans: dict[tuple[str, datetime], datetime | None] = field(default_factory=dict)
    episodes: dict[tuple[str, datetime], Burst] = field(default_factory=dict)


class Tracker(msgspec.Struct, array_like=True):
    """Older versions of this are stored, so add a field only at the end, and with a default."""

    # These are the newest events, each with the start of the gap before it, if there is one.
    newest: list[tuple[datetime, int, datetime | None]] = []
    # This is the fingerprint of the latest message.
    latest: Fingerprint | None = None
    recent: list[Meaning] = []
    state_since: datetime | None = None
    fault_since: datetime | None = None
    floods: Detector = msgspec.field(default_factory=Detector)
    flaps: Detector = msgspec.field(default_factory=Detector)
    # This is the digest of the latest text that wasn't noise.
    quoted: int | None = None
    since_checkpoint: int = 0

    @property
    def last(self) -> Key | None:
        return self.newest[-1][:2] if self.newest else None

    def note(self, key: Key, unseen_since: datetime | None = None) -> None:
        self.newest = [*self.newest[1 - HISTORY_LENGTH :], (*key, unseen_since)]
        self.since_checkpoint += 1

    def add(
        self,
        key: Key,
        message: Fingerprint,
        unseen_since: datetime | None,
        thresholds: Mapping[str, Threshold],
        derived: Derived,
    ) -> Cause:
        time, before = key[0], self.latest
        cause = cause_of(message, before, self.recent)
        if unseen_since:
            derived.spans[OVERFLOW, max(unseen_since, (self.last or (BEGINNING,))[0])] = time
        if cause in (Cause.FIRST, Cause.FLIP):
            if before and self.state_since:
                derived.spans[before.state, self.state_since] = time
            derived.spans[message.state, time] = None
            self.state_since = time
        if cause not in NOISE:
            self.quoted = key[1]
        if not before or message.fault != before.fault:
            self.fault_since = time if message.fault else None

        fell = before and before.state == State.COMPLIANT and message.state == State.NONCOMPLIANT
        for kind, detector, counts in ((FLOOD, self.floods, True), (FLAP, self.flaps, fell)):
            if counts and (burst := detector.add(time, thresholds[kind])):
                derived.episodes[kind, burst.start] = burst

        self.latest, self.recent = message, remember(message.meaning, self.recent)
        self.note(key, unseen_since)
        return cause
