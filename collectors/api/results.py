"""This module runs one poll, and records how the polls of a visit went."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from django.db import transaction
from django.utils import timezone

from collectors.api import backoff
from collectors.api.outcome import Outcome, outcome_of
from collectors.api.polling import Collector, Poll
from collectors.clusters.models import Source, SourceStatus, State, Visit
from collectors.clusters.models.quiet import QuietPoll
from collectors.clusters.signals import source_state_changed, source_state_saved

# Operators filter their logs by this name.
log = logging.getLogger("collectors.api.polling")


@dataclass
class Result:
    """A poll has ended, and its source holds the new state. Nothing of that is saved yet."""

    poll: Poll
    before: SourceStatus

    @property
    def has_changed_state(self) -> bool:
        before, after = self.before, self.poll.source.status
        # The source may also have turned stale while it was being polled.
        was_overdue = before.overdue_at is not None and before.overdue_at <= timezone.now()
        return was_overdue or (before.state, before.explanation) != (after.state, after.explanation)

    @property
    def has_recovered(self) -> bool:
        return self.before.outcome.is_failure and not self.poll.source.failures

    def as_quiet(self) -> QuietPoll | None:
        """Return the note that can stand in for a write of the source's row, if one can."""
        source = self.poll.source
        quiet = QuietPoll.of(self.poll.started, source.seconds_taken or 0, self.poll.head)
        return quiet if self.poll.is_routine and source.is_described_by(quiet) else None


def run_poll(poll: Poll, jitter: float) -> Result:
    """Sources that fail together are given the same `jitter`, and so are retried in one visit."""
    source, clock = poll.source, time.monotonic()
    before = source.status
    with outcome_of(source) as outcome:
        cast(Collector, source.kind).collect(poll)
    if outcome.state.is_failure:
        log.warning("%s: %s: %s", source, outcome.state, outcome.message)
    elif before.outcome != outcome.state:
        log.info("%s: %s", source, outcome.state)
    _take_outcome(source, poll, outcome)
    source.seconds_taken = round(time.monotonic() - clock, 3)
    source.due_at = _next_due(poll, outcome.retry_after, jitter)
    return Result(poll, before)


def save_results(visit: Visit, results: Sequence[Result], save_visit: Callable[[], None]) -> bool:
    """Save the results together with the visit's row, and return whether anything changed.

    If no poll found anything new, that row is the only one written.
    """
    changed, unsaved = [it.poll.source.name for it in results if it.has_changed_state], []
    for result in results:
        source, quiet = result.poll.source, result.as_quiet()
        visit.note_quiet(source.name, quiet)
        if not quiet:
            unsaved.append(source)
    with ExitStack() as stack:
        if changed or unsaved:
            stack.enter_context(transaction.atomic())
            visit.cluster.lock()
        save_visit()
        for source in unsaved:
            source.save_result()
        _expect_added_namespaces(visit, unsaved)
        if changed:
            source_state_changed.send(visit.cluster, sources=changed)
    if changed:
        source_state_saved.send(visit.cluster)
    if mended := {it.before.outcome for it in results if it.has_recovered}:
        # One repair usually mends them all, and any answer shows that the cluster lets us in.
        others = visit.cluster.sources.exclude(pk__in=[it.poll.source.pk for it in results])
        backoff.end(others, {*mended, State.UNREACHABLE, State.UNAUTHORIZED})
    return bool(changed) or any(it.poll.has_changed_data for it in results)


def _expect_added_namespaces(visit: Visit, sources: Sequence[Source]) -> None:
    """Mark the sources as behind if an admin has added namespaces since they were loaded."""
    if limited := [source for source in sources if source.cluster.namespaces]:
        wanted = visit.cluster.stored_namespaces()
        for source in limited:
            row = Source.objects.filter(pk=source.pk)
            row.expect_namespaces(wanted, read=source.cluster.namespaces)


def _take_outcome(source: Source, poll: Poll, outcome: Outcome) -> None:
    has_failed, is_ok = outcome.state.is_failure, outcome.state == State.OK
    is_empty = is_ok and source.kind.rests_when_empty and not poll.has_found_objects
    source.outcome, source.error = outcome.state, outcome.message
    source.failures = source.failures + 1 if has_failed else 0
    source.behind = poll.behind or (source.behind and has_failed)
    source.empty_since = (source.empty_since or poll.started) if is_empty else None
    source.last_attempt = poll.started
    if is_ok:
        source.last_success = poll.started


def _next_due(poll: Poll, retry_after: float, jitter: float) -> datetime:
    source = poll.source
    # If only some namespaces or kinds are denied, the others keep their usual interval.
    if not source.failures or (source.outcome == State.FORBIDDEN and poll.has_stored):
        return timezone.now() if poll.behind else poll.started + source.interval
    wait = backoff.wait_after(source.failures, source.interval, retry_after, jitter)
    return timezone.now() + wait
