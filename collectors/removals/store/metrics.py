"""This stores scrapes of /metrics, and compares each only with the last one of the same process."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import BinaryIO

from django.conf import settings
from django.db import transaction

from collectors.clusters.models import Cluster
from collectors.removals.models import Fact, Process
from collectors.removals.parse.metrics import (
    Scrape,
    increases,
    open_watches,
    parse_metrics,
    wanted_lines,
)
from collectors.removals.spans import Span
from collectors.removals.store.facts import note_reported, put_fact
from collectors.removals.store.traffic import add_usage, add_watched, refresh_callers
from collectors.removals.usage import TrafficSource, moment_at
from collectors.subjects.file_kinds import ScannedLog, Tally

# Behind a load balancer, this many scrapes miss one of three servers once in a thousand times.
SCRAPES_TO_MEET_ALL = 20


def store_scrape(
    cluster: Cluster, scrape: Scrape, now: datetime, *, began: datetime, scrapes: int
) -> None:
    """Store a poll. `began` is the time of the first scrape, and `scrapes` their number so far."""
    processes = list(Process.objects.filter(cluster=cluster))
    since = _store_counters(cluster, scrape, _process_of(cluster, scrape, now, processes), now)
    spans = [Span(max(since, began), now)]
    if scrapes == SCRAPES_TO_MEET_ALL:
        # The counters reach back to before the first scrape, as far as the youngest server does.
        starts = {scrape.started, *(process.started for process in processes)}
        youngest = max((it for it in starts if it <= began.timestamp()), default=began.timestamp())
        spans.append(Span(moment_at(youngest), began))
    add_watched(cluster, TrafficSource.METRICS, spans)


def scan_saved_metrics(stream: BinaryIO, keep: Callable[[Scrape], None]) -> ScannedLog:
    try:
        keep(parse_metrics(wanted_lines(stream)))
    except ValueError:
        return ScannedLog(_store_saved, broken_lines={1: "a line of these metrics is broken"})
    return ScannedLog(_store_saved)


@transaction.atomic
def _store_saved(cluster: Cluster, scrapes: Iterable[Scrape], captured_at: datetime) -> Tally:
    """A saved page is that of one server among several, so it shows calls but never silence."""
    cluster.lock()
    tally = Tally()
    for scrape in scrapes:
        known = Process.objects.filter(cluster=cluster)
        process = _process_of(cluster, scrape, captured_at, list(known))
        if process.pk and process.scraped_at >= captured_at:
            tally.known += 1
        else:
            _store_counters(cluster, scrape, process, captured_at)
            tally.stored += 1
    return tally


def _store_counters(cluster: Cluster, scrape: Scrape, process: Process, now: datetime) -> datetime:
    """Store the requests that are new, and return the time since which they were made."""
    since = min(process.scraped_at, now)
    usage = increases(scrape, process.counters, int(since.timestamp()), int(now.timestamp()))
    if usage and now - since > settings.LOOK_BACK:
        _note_undated(cluster, {str(row.api) for row in usage}, now)
        usage = []
    note_reported(cluster, scrape.deprecated, now)
    usage += open_watches(scrape, int(now.timestamp()))
    refresh_callers(cluster, add_usage(cluster, usage))
    process.scraped_at, process.counters = now, scrape.counters
    process.save()
    return since


def _process_of(cluster: Cluster, scrape: Scrape, now: datetime, known: list[Process]) -> Process:
    """A new process's counters are taken to have stood at zero when it started."""
    born = moment_at(min(scrape.started, now.timestamp()))
    new = Process(cluster=cluster, started=scrape.started, scraped_at=born)
    return _same_process(known, scrape) or new


def _same_process(processes: list[Process], scrape: Scrape) -> Process | None:
    """The start time derives from the boot time, which moves by whole seconds with the clock."""

    def has_shifted(process: Process) -> bool:
        hundredths = round(abs(process.started - scrape.started) * 100)
        kept_counting = all(scrape.counters[key] >= was for key, was in process.counters.items())
        return hundredths in (100, 200) and not scrape.started.is_integer() and kept_counting

    exact = (process for process in processes if process.started == scrape.started)
    return next(exact, None) or next(filter(has_shifted, processes), None)


def _note_undated(cluster: Cluster, apis: set[str], now: datetime) -> None:
    """Requests of unknown age don't count as traffic, but coverage of their APIs starts anew."""
    fact = Fact.objects.filter(cluster=cluster, name=Fact.Name.UNDATED).first()
    undated = (fact.value if fact else {}) | dict.fromkeys(apis, now.timestamp())
    put_fact(cluster, Fact.Name.UNDATED, undated, now)
