"""Running one source of one cluster, and recording how it went."""

import logging
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import OperationalError, transaction
from django.utils import timezone
from django.utils.functional import cached_property

from collectors.clusters.errors import PollError
from collectors.clusters.models import Cluster, ConnectionTest, Source, State
from collectors.database import release_connection
from collectors.decoding import text_at
from collectors.jobs import LeaseLost

if TYPE_CHECKING:
    from collectors.clusters.client import Client

log = logging.getLogger(__name__)

MAX_BACKOFF = timedelta(minutes=10)
MAX_RETRY_AFTER = timedelta(hours=1)


class Poll:
    """What a collector works with. It reads through `client`, and writes inside `commit()`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.cluster = source.cluster
        self.started = timezone.now()
        self.behind = False
        self.has_stored = False

    @cached_property
    def client(self) -> "Client":
        return _client_for(self.cluster)

    @property
    def namespaces(self) -> list[str]:
        """Where to read namespaced resources. "" is the whole cluster."""
        return self.cluster.namespaces or [""]

    @contextmanager
    def commit(self, **cursor: Any) -> Iterator[None]:
        """One short transaction, with no request inside. The cursor's keys are saved with it.

        Nothing is written if the lease was lost or the cluster deleted.
        """
        before = self.source.cursor
        try:
            with transaction.atomic():
                self.source.save_held(cursor={**before, **cursor})
                self.cluster.lock()
                yield
                self.has_stored = True
        except BaseException:
            self.source.cursor = before
            raise
        release_connection()

    def record_gap(self, start: datetime, end: datetime, reason: str) -> None:
        """Call inside `commit()`."""
        self.cluster.record_gap(self.source.name, start, end, reason)


def poll_source(source: Source) -> None:
    poll, clock = Poll(source), time.monotonic()
    before = source.outcome
    with _outcome_of(source) as result:
        source.kind.collect(poll)
    source.outcome = result.state
    failures = source.failures + 1 if result.state.is_failure else 0
    if failures:
        log.warning("%s: %s: %s", source, result.state, result.message)
    elif before != result.state:
        log.info("%s: %s", source, result.state)
    source.finish(
        _next_due(poll, failures, result.retry_after),
        outcome=result.state,
        error=result.message,
        behind=poll.behind or (source.behind and failures > 0),
        failures=failures,
        last_attempt=poll.started,
        last_success=poll.started if result.state == State.OK else source.last_success,
        seconds_taken=time.monotonic() - clock,
    )


def poll_now(source: Source) -> Source | None:
    """Poll in this thread, due or not, after any worker that is at it. None if it was deleted."""
    rows = Source.objects.filter(pk=source.pk)
    while rows.exists():
        if claimed := Source.claim(source.pk, among=Source.unheld()):
            claimed.run_claimed()
            return rows.first()
        release_connection()
        time.sleep(0.2)
    return None


def try_connection(test: ConnectionTest) -> None:
    """/version alone proves little, as it is open to anyone: so read an event too."""
    with _outcome_of(test) as result:
        client = _client_for(test.cluster)
        version = text_at(client.get("/version"), "gitVersion")
        for namespace in test.cluster.namespaces or [""]:
            client.page(client.find("", "events"), namespace, limit=1)
        result.message = f"Connected to Kubernetes {version}, and events can be read."
    test.finish(outcome=result.state, message=result.message, finished_at=timezone.now())


class _Result:
    state = State.OK
    message = ""
    retry_after = 0.0


@contextmanager
def _outcome_of(job: Source | ConnectionTest) -> Iterator[_Result]:
    result = _Result()
    try:
        yield result
    except LeaseLost:
        raise
    except PollError as error:
        result.state, result.message = error.state, str(error)
        result.retry_after = error.retry_after
        if error.state == State.UNAUTHORIZED:
            from collectors.clusters.connection import forget

            forget(job.cluster)
    except OperationalError as error:
        result.state, result.message = State.ERROR, f"Watchkeeper's own database failed: {error}"
    except Exception as error:
        log.exception("%s: failed unexpectedly", job)
        result.state = State.ERROR
        result.message = f"Watchkeeper failed with {type(error).__name__}. Its log has the detail."


def _next_due(poll: Poll, failures: int, retry_after: float) -> datetime:
    interval = poll.source.interval
    # What is permitted keeps its pace when a namespace or a kind beside it is denied.
    if not failures or (poll.source.outcome == State.FORBIDDEN and poll.has_stored):
        return timezone.now() if poll.behind else poll.started + interval
    # A blip is retried soon, before a watch's cursor is lost. The jitter spreads a fleet out.
    backoff = min(timedelta(seconds=10) * 2 ** min(failures - 1, 10), MAX_BACKOFF, 10 * interval)
    asked = timedelta(seconds=min(retry_after, MAX_RETRY_AFTER.total_seconds()))
    return timezone.now() + max(backoff * random.uniform(1, 1.2), asked)


def _client_for(cluster: Cluster) -> "Client":
    # The client library takes half a second to import, and most processes never poll.
    from collectors.clusters.client import Client
    from collectors.clusters.connection import connection_to

    release_connection()  # an exec plugin may take long
    return Client(connection_to(cluster), settings.POLL_SECONDS)
