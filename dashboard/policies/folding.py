"""This module groups a template's events, with noise folded under the event that it repeats."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from collectors.policies.causes import NOISE, Cause
from collectors.policies.episodes import FLOOD
from collectors.policies.messages.compare import added_and_removed
from collectors.policies.messages.meaning import count_meanings
from collectors.policies.models import Episode, Message
from collectors.policies.window import Window
from dashboard.policies.queries import events_in
from dashboard.policies.rows import Row


class Event(NamedTuple):
    pk: int
    time: datetime
    cause: str
    message: int
    unseen_since: datetime | None
    gist: int
    rules: int
    detail: int


@dataclass
class Fold:
    events: list[Event]
    previous: Event | None = None
    text: str = ""
    # These are the clauses that it adds to the previous event's message, and those it removes.
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    @property
    def head(self) -> Event:
        return self.events[0]

    @property
    def last(self) -> Event:
        return self.events[-1]

    @property
    def until(self) -> datetime:
        return self.last.time + timedelta(microseconds=1)

    @property
    def meanings(self) -> int:
        return count_meanings((each.gist, each.rules, each.detail) for each in self.events)

    @property
    def folded(self) -> list[tuple[str, int]]:
        return Counter(each.cause for each in self.events[1:]).most_common()

    @property
    def lower_bound(self) -> bool:
        return any(each.unseen_since for each in self.events[1:])


def events_of(row: Row, window: Window) -> list[Event]:
    columns = events_in([row.pk], window).values_list(
        *Event._fields[:5], "message__gist", "message__rules", "message__detail"
    )
    return list(map(Event._make, columns))


def fold(events: Iterable[Event], episodes: Sequence[Episode]) -> list[Fold]:
    """Group the events into rows. A real change always starts a new row.

    Recurring events are folded only during a flood, and only with each other.
    """
    floods = sorted((each.start, each.last) for each in episodes if each.kind == FLOOD)
    folds: list[Fold] = []
    for event in events:
        while floods and floods[0][1] < event.time:
            del floods[0]
        recurs_in_flood = event.cause == Cause.RECURRING and floods and floods[0][0] <= event.time
        if folds and (
            event.cause in NOISE or (recurs_in_flood and folds[-1].head.cause == event.cause)
        ):
            folds[-1].events.append(event)
        else:
            folds.append(Fold([event], folds[-1].last if folds else None))
    return folds


def unfolded(events: Sequence[Event]) -> list[Fold]:
    return [Fold([event], before) for before, event in zip([None, *events], events, strict=False)]


def add_texts(folds: Sequence[Fold]) -> None:
    """Give each fold its message and, after a real change, the clauses that changed."""
    wanted = {event.message for each in folds for event in (each.head, each.previous) if event}
    texts = dict(Message.objects.filter(pk__in=wanted).values_list("pk", "text"))
    for each in folds:
        each.text = texts.get(each.head.message, "")
        if each.previous and each.head.cause == Cause.CHANGED:
            each.added, each.removed = added_and_removed(
                texts.get(each.previous.message, ""), each.text
            )
