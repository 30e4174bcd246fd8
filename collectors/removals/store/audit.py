"""This stores the requests in an audit log. The database remembers which have been seen before."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from operator import attrgetter
from typing import BinaryIO

from django.db import transaction
from django.db.models import Count, F, Max, Min
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.models import Request, Traffic
from collectors.removals.parse.audit_log import LONGEST_SILENCE, AuditLog
from collectors.removals.parse.audit_records import Call
from collectors.removals.spans import Span
from collectors.removals.store.facts import note_reported
from collectors.removals.store.traffic import add_usage, add_watched, refresh_callers
from collectors.removals.usage import TrafficSource, Usage, short_agent
from collectors.storage import bulk
from collectors.subjects.file_kinds import ScannedLog, Tally

BATCH = 2000
CLOCK_SKEW = timedelta(days=1)
# Requests are written as plain rows, as making a model of each costs more than storing it.
_CALL_FIELDS = ("user", "via", "agent", "verb", "uri", "object")
_COLUMNS = ("cluster_id", "key", "api", "at", *_CALL_FIELDS)
_fields_of = attrgetter(*_CALL_FIELDS)


def scan_audit_log(stream: BinaryIO, keep: Callable[[Call], None]) -> ScannedLog:
    log = AuditLog(stream)
    for call in log:
        keep(call)
    spans = [span for span in log.spans if span.end <= timezone.now() + CLOCK_SKEW]
    newest = max((span.end for span in spans), default=None)
    return ScannedLog(
        partial(_store_calls, spans if log.has_reads else [], newest, dict(_losses(log))),
        oldest=min((span.start for span in spans), default=None),
        newest=newest,
        broken_lines=dict.fromkeys(log.damage.lines, "a record that is broken, or over 8 MiB"),
    )


def _store_calls(
    watched: list[Span],
    newest: datetime | None,
    losses: dict[str, int],
    cluster: Cluster,
    calls: Iterable[Call],
    captured_at: datetime,
) -> Tally:
    reading = _Import(cluster)
    try:
        for call in calls:
            reading.add(call)
    finally:  # The requests that were stored must be counted, even if the read is stopped.
        reading.count()
    reading.finish(watched, newest)
    reading.tally.skipped.update(+Counter(losses))
    return reading.tally


@dataclass
class _Import:
    cluster: Cluster
    tally: Tally = field(default_factory=Tally)
    horizon: datetime = field(default_factory=lambda: timezone.now() + CLOCK_SKEW)
    batch: dict[int, Call] = field(default_factory=dict)
    hours: dict[Api, set[int]] = field(default_factory=lambda: defaultdict(set))
    reported: dict[Api, Minor | None] = field(default_factory=dict)

    def add(self, call: Call) -> None:
        """The latest stage wins: the first knows neither an impersonation nor a created name."""
        if call.at > self.horizon:
            self.tally.skipped["audit records dated in the future"] += 1
            return
        key = digest(call.audit_id)
        if key not in self.batch or call.stage > self.batch[key].stage:
            self.batch[key] = call
        if call.deprecated:
            self.reported[call.api] = call.removed_in or self.reported.get(call.api)
        if len(self.batch) == BATCH:
            self.flush()

    @transaction.atomic
    def flush(self) -> None:
        self.cluster.lock()
        batch, self.batch = self.batch, {}
        stored = f'{Request._meta.db_table} WHERE cluster_id = {self.cluster.pk:d} AND "key"'
        known = {key for (key,) in bulk.select('"key"', stored, batch.keys())}
        rows = []
        for key, call in batch.items():
            at = int(call.at.timestamp())
            self.hours[call.api].add(at // 3600)
            if key not in known or call.stage:
                rows.append((self.cluster.pk, key, str(call.api), at, *_fields_of(call)))
        ending = bulk.overwriting(_COLUMNS, key=_COLUMNS[:2])
        bulk.insert(Request._meta.db_table, _COLUMNS, rows, ending)
        self.tally.stored += len(batch) - len(known)
        self.tally.known += len(known)

    def count(self) -> None:
        self.flush()
        for api, hours in self.hours.items():
            with transaction.atomic():
                self.cluster.lock()
                _count_by_hour(self.cluster, api, min(hours), max(hours))
                refresh_callers(self.cluster, [api])

    def finish(self, watched: list[Span], newest: datetime | None) -> None:
        """Only a log whose calls are all stored may vouch for the time that it covers."""
        with transaction.atomic():
            self.cluster.lock()
            if newest:
                note_reported(self.cluster, self.reported, newest)
            if watched:
                add_watched(self.cluster, TrafficSource.AUDIT, watched, across=LONGEST_SILENCE)


def _losses(log: AuditLog) -> Iterable[tuple[str, int]]:
    yield "audit records that are broken or too long", log.damage.records
    yield "the last audit record is cut short", int(log.damage.cut_short)
    yield "the rest of an audit log that is too broken to read", int(log.damage.gave_up)


def _count_by_hour(cluster: Cluster, api: Api, first_hour: int, last_hour: int) -> None:
    of_api, during = (
        {"cluster": cluster, "api": str(api)},
        (first_hour * 3600, last_hour * 3600 + 3599),
    )
    counts = (
        Request.objects.filter(**of_api, at__range=during)
        .values_list("user", "agent", "verb", F("at") / 3600)
        .annotate(Min("at"), Max("at"), Count("pk"))
    )
    # Agents that differ only after their first space are one caller.
    usage: dict[tuple[object, ...], Usage] = {}
    for user, agent, verb, hour, first, last, requests in counts:
        who = (user, short_agent(agent), verb)
        if other := usage.get((*who, hour)):
            first, last = min(first, other.first), max(last, other.last)
            requests += other.requests
        usage[*who, hour] = Usage(api, TrafficSource.AUDIT, *who, first, last, requests)
    Traffic.objects.filter(**of_api, source=TrafficSource.AUDIT, last__range=during).delete()
    add_usage(cluster, usage.values())
