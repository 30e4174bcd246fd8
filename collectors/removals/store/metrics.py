"""Scrapes of /metrics, each compared only with the last scrape of the same process."""

from datetime import datetime

from django.conf import settings

from collectors.clusters.models import Cluster
from collectors.removals.models import Fact, Process
from collectors.removals.parse.metrics import Scrape, increases, open_watches
from collectors.removals.spans import Span
from collectors.removals.store.facts import note_reported, put_fact
from collectors.removals.store.traffic import add_usage, add_watched, refresh_callers
from collectors.removals.usage import TrafficSource, moment_at

# Behind a load balancer, this many scrapes miss one of three servers once in a thousand times.
SCRAPES_TO_MEET_ALL = 20


def store_scrape(
    cluster: Cluster, scrape: Scrape, now: datetime, *, began: datetime, scrapes: int
) -> None:
    """`began` is the time of the cluster's first scrape, and `scrapes` their number so far."""
    processes = list(Process.objects.filter(cluster=cluster))
    process = _same_process(processes, scrape)
    if process is None:
        born = moment_at(min(scrape.started, now.timestamp()))
        process = Process(cluster=cluster, started=scrape.started, scraped_at=born)
        processes.append(process)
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

    spans = [Span(max(since, began), now)]
    if scrapes == SCRAPES_TO_MEET_ALL:
        # The counters reach back to before the first scrape, as far as the youngest server does.
        starts = [each.started for each in processes if each.started <= began.timestamp()]
        spans.append(Span(moment_at(max(starts, default=began.timestamp())), began))
    add_watched(cluster, TrafficSource.METRICS, spans)


def _same_process(processes: list[Process], scrape: Scrape) -> Process | None:
    """The start time derives from the boot time, which moves by whole seconds with the clock."""

    def has_shifted(process: Process) -> bool:
        hundredths = round(abs(process.started - scrape.started) * 100)
        kept_counting = all(scrape.counters[key] >= was for key, was in process.counters.items())
        return hundredths in (100, 200) and not scrape.started.is_integer() and kept_counting

    exact = (process for process in processes if process.started == scrape.started)
    return next(exact, None) or next(filter(has_shifted, processes), None)


def _note_undated(cluster: Cluster, apis: set[str], now: datetime) -> None:
    """Requests that may be months old are no traffic, but the time before now is no all-clear."""
    fact = Fact.objects.filter(cluster=cluster, name=Fact.Name.UNDATED).first()
    undated = (fact.value if fact else {}) | dict.fromkeys(apis, now.timestamp())
    put_fact(cluster, Fact.Name.UNDATED, undated, now)
