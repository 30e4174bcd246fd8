"""This module polls one source of one cluster, and records how that went."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, cast

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.functional import cached_property

from collectors.api import backoff
from collectors.api.outcome import outcome_of
from collectors.clusters.models import Cluster, Source, State
from collectors.clusters.signals import poll_finished, source_data_changed, source_state_changed
from collectors.clusters.source_kinds import SourceKind
from collectors.storage.database import release_connection

if TYPE_CHECKING:
    from collectors.api.client import Client

log = logging.getLogger(__name__)


class Poll:
    """A poll is one run of a collector. It reads through `client`, and writes in `commit()`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.cluster = source.cluster
        self.started = timezone.now()
        self.behind = False
        self.has_stored = False

    @cached_property
    def client(self) -> "Client":
        return client_for(self.cluster)

    @property
    def namespaces(self) -> list[str]:
        """Return the namespaces to read, in which "" stands for the whole cluster."""
        return self.cluster.namespaces or [""]

    @contextmanager
    def commit(self, *, changes_data: bool = True, **cursor: Any) -> Iterator[None]:
        """Open one short transaction, which also saves the cursor's keys. Make no request inside.

        Nothing is written if the lease was lost or the cluster deleted. The cluster is assessed
        again afterwards, unless `changes_data` is false and `note_change` isn't called.
        """
        before = self.source.cursor
        try:
            with transaction.atomic():
                self.source.save_held(cursor={**before, **cursor})
                self.cluster.lock()
                yield
                if changes_data:
                    self.note_change()
                self.has_stored = True
        except BaseException:
            self.source.cursor = before
            raise
        release_connection()

    def note_change(self) -> None:
        """Say that the source's data changed. Call it inside `commit()`."""
        source_data_changed.send(self.cluster, source=self.source.name)

    def record_gap(self, start: datetime, end: datetime, reason: str) -> None:
        """Record a time for which this source's data is missing. Call it inside `commit()`."""
        self.cluster.record_gap(self.source.name, start, end, reason)


@dataclass(frozen=True)
class Collector(SourceKind):
    """A collector is a kind of source, together with the function that polls it."""

    collect: Callable[[Poll], None]


def poll_source(source: Source) -> None:
    poll, clock = Poll(source), time.monotonic()
    before = source.status
    with outcome_of(source) as outcome:
        cast(Collector, source.kind).collect(poll)
    source.outcome = outcome.state
    failures = source.failures + 1 if outcome.state.is_failure else 0
    if failures:
        log.warning("%s: %s: %s", source, outcome.state, outcome.message)
    elif before.outcome != outcome.state:
        log.info("%s: %s", source, outcome.state)
    with transaction.atomic():
        source.finish(
            _next_due(poll, failures, outcome.retry_after),
            outcome=outcome.state,
            error=outcome.message,
            behind=poll.behind or (source.behind and failures > 0),
            failures=failures,
            last_attempt=poll.started,
            last_success=poll.started if outcome.state == State.OK else source.last_success,
            seconds_taken=time.monotonic() - clock,
        )
        # The source may also have turned stale while it was being polled.
        was_overdue = before.overdue_at is not None and before.overdue_at <= timezone.now()
        if was_overdue or (before.state, before.explanation) != (source.state, source.explanation):
            source_state_changed.send(source.cluster, source=source.name)
    if before.outcome.is_failure and not failures:
        # One repair usually mends them all, and any answer shows that the cluster lets us in.
        backoff.end(source.cluster, {before.outcome, State.UNREACHABLE, State.UNAUTHORIZED})
    poll_finished.send(source.cluster)


def poll_now(source: Source) -> Source | None:
    """Poll in this thread, due or not, and return the source's row, or None if it was deleted.

    If a worker is polling the source, this waits for it first.
    """
    rows = Source.objects.filter(pk=source.pk)
    while rows.exists():
        if claimed := Source.claim(source.pk, among=Source.unheld()):
            claimed.run_claimed()
            return rows.first()
        release_connection()
        time.sleep(0.2)
    return None


def _next_due(poll: Poll, failures: int, retry_after: float) -> datetime:
    interval = poll.source.interval
    # If only some namespaces or kinds are denied, the others keep their usual interval.
    if not failures or (poll.source.outcome == State.FORBIDDEN and poll.has_stored):
        return timezone.now() if poll.behind else poll.started + interval
    return timezone.now() + backoff.wait_after(failures, interval, retry_after)


def client_for(cluster: Cluster) -> "Client":
    # The client library takes half a second to import, and most processes never poll.
    from collectors.api.client import Client
    from collectors.api.connection import connection_to

    release_connection()  # an exec plugin may take long
    return Client(connection_to(cluster), settings.POLL_SECONDS)
