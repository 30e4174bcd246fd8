"""This turns readings of a state, such as a condition, into the changes between them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from django.db.models import QuerySet, Value
from django.db.models.functions import Greatest

from collectors.clusters.models import Cluster
from collectors.fields import NEVER, MomentField
from collectors.findings.changes.moments import insert_changes
from collectors.findings.models import Change
from collectors.storage.bulk import ids_in

_RELINKED = "until", "reported_at", "before", "is_transition", "is_polled"


class Reading(NamedTuple):
    """This is a state as read. Its `time` is the reading's, and `reported_at` the object's own."""

    state: Change
    # This is true if the object's version before this one was read too.
    is_unbroken: bool = False


class Recorded(NamedTuple):
    new: list[Change]
    # This is true if some versions were missed of an object that was polled before.
    has_break: bool


def record_states(cluster: Cluster, readings: Sequence[Reading], now: datetime) -> Recorded:
    """Store the changes that the readings show. Call it in a transaction, with the cluster locked.

    Polls must come in order. Files may come in any order, and before or after the polls.
    """
    series, new, has_break = _load(readings), [], False
    stored = [(row, _links(row)) for rows in series.values() for row in rows]
    for state, is_unbroken in readings:
        rows = series[state.series]
        last_polled = next((row for row in reversed(rows) if row.is_polled), None)
        if state.is_polled:
            is_new = _place_polled(state, is_unbroken, last_polled, rows, now)
        else:
            is_new = _place_from_file(state, rows)
        if is_new:
            _insert(state, rows)
            new.append(state)
        if state.is_polled:
            rows[-1].until = NEVER  # The object exists, even if it was once taken to be gone.
            has_break |= last_polled is not None and not is_unbroken
    for row, links in stored:
        if _links(row) != links:
            row.save(update_fields=_RELINKED)
    insert_changes(cluster, new)
    return Recorded(new, has_break)


def end_states(states: QuerySet[Change], time: datetime) -> int:
    """End the states at this time, as when their object is deleted. None ends before it began."""
    return states.update(until=Greatest("time", Value(time, MomentField())))


def _place_polled(
    state: Change, is_unbroken: bool, last: Change | None, rows: list[Change], now: datetime
) -> bool:
    """Return whether the reading is a new row, and if so give it its time."""
    reported = state.reported_at
    if last and _still_holds(last, state, is_unbroken) and rows[-1].until == NEVER:
        last.reported_at = max(filter(None, [last.reported_at, reported]), default=None)
        return False
    if from_file := next((it for it in rows if not it.is_polled and _is_same(it, state)), None):
        from_file.is_polled = True
        return False
    # A time in the future, or before the last change, comes from a wrong clock or wasn't updated.
    earliest = last.time if last else reported
    if reported and earliest and earliest <= reported <= now:
        state.time = reported
    elif last:
        state.time = max(state.time, last.time)
    return True


def _still_holds(last: Change, state: Change, is_unbroken: bool) -> bool:
    """Say whether the state is unchanged.

    If versions were missed, the same value with a later time has turned and turned back.
    """
    is_later = state.reported_at and last.reported_at and state.reported_at > last.reported_at
    return last.after == state.after and (is_unbroken or not is_later)


def _place_from_file(state: Change, rows: list[Change]) -> bool:
    state.time = min(state.reported_at or state.time, state.time)
    if state.reported_at:
        return not any(_is_same(row, state) for row in rows)
    return not any((row.time, row.after) == (state.time, state.after) for row in rows)


def _is_same(row: Change, state: Change) -> bool:
    """Say whether the row is the transition that the object dates as `state.reported_at`."""
    if row.after != state.after or not row.reported_at or not state.reported_at:
        return False
    return min(row.time, row.reported_at) <= state.reported_at <= row.reported_at


def _insert(state: Change, rows: list[Change]) -> None:
    index = bisect_right(rows, state.time, key=attrgetter("time"))
    previous = rows[index - 1] if index and rows[index - 1].until >= state.time else None
    state.until = rows[index].time if index < len(rows) else NEVER
    if previous and previous.until > state.time:
        state.until, previous.until = previous.until, state.time
    _link(previous, state)
    if index < len(rows) and rows[index].time == state.until:
        _link(state, rows[index])
    rows.insert(index, state)


def _link(previous: Change | None, row: Change) -> None:
    """A value with no time of its own is a change only if another value was seen before it."""
    row.before = previous.after if previous and previous.after != row.after else None
    row.is_transition = row.before is not None or row.reported_at is not None


def _links(row: Change) -> tuple[object, ...]:
    return tuple(getattr(row, name) for name in _RELINKED)


def _load(readings: Sequence[Reading]) -> defaultdict[int, list[Change]]:
    """Return each series' rows in order, from the last that a reading could follow."""
    series: defaultdict[int, list[Change]] = defaultdict(list)
    wanted = Change.objects.filter(series__in=ids_in({it.state.series for it in readings}))
    for row in wanted.filter(until=NEVER, is_polled=True):
        series[row.series].append(row)
    # A poll that finds the last poll's row still current needs no other.
    others = [it.state for it in readings if not (it.state.is_polled and series[it.state.series])]
    if others:
        oldest = min(min(it.reported_at or it.time, it.time) for it in others)
        ids = {state.series for state in others}
        series.update({key: [] for key in ids})
        rows = Change.objects.filter(series__in=ids_in(ids), until__gte=oldest)
        for row in rows.order_by("time", "pk"):
            series[row.series].append(row)
    return series
