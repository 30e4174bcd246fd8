"""A visit polls several of a cluster's sources, under one lease and through one session."""

import random
import time
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from datetime import timedelta
from functools import partial

from django.utils import timezone

from collectors.api import backoff
from collectors.api.choosing import due_sources, to_put_off
from collectors.api.clients import Clients
from collectors.api.polling import Poll
from collectors.api.results import Result, run_poll, save_results
from collectors.api.turns import TaskGroup, task_group
from collectors.clusters.models import Cluster, Source, State, Visit
from collectors.clusters.models.visit import UNANSWERED
from collectors.clusters.signals import poll_finished
from collectors.storage.database import release_connection

# This many polls are at work at once. One that waits for a watch doesn't count.
POLLS_AT_ONCE = 3
# A visit that lasts longer saves its results at this interval, and starts what has come due.
SAVE_EVERY_SECONDS = 5.0
PUT_OFF_AT_MOST = timedelta(seconds=60)


def run_visit(visit: Visit) -> None:
    _Visiting(visit, is_scheduled=True).run()


def poll_cluster(cluster: Cluster, names: Collection[str] = ()) -> list[Source]:
    """Poll these sources or all, due or not, and return their rows, or none if it was deleted.

    If a worker is visiting the cluster, this waits for it first.
    """
    while pk := Visit.objects.filter(cluster=cluster).values_list("pk", flat=True).first():
        if visit := Visit.claim(pk, among=Visit.unheld()):
            with visit.holding():
                _Visiting(visit, is_scheduled=False).run(names)
            sources = visit.cluster.sources_in_order()
            return [source for source in sources if not names or source.name in names]
        release_connection()
        time.sleep(0.2)
    return []


def poll_now(source: Source) -> Source | None:
    return next(iter(poll_cluster(source.cluster, [source.name])), None)


class _Visiting:
    def __init__(self, visit: Visit, *, is_scheduled: bool) -> None:
        self.visit, self.is_scheduled = visit, is_scheduled
        self.sources = {source.name: source for source in visit.load_sources()}
        # Stored assessments already allow for the sources that were stale before this time.
        self.known_until = min(filter(None, [visit.stale_at, timezone.now()]))
        self.jitter = random.uniform(0, backoff.MAX_JITTER)
        self.to_start: list[tuple[Source, Clients]] = []
        self.results: list[Result] = []
        self.unsaved: set[str] = set()
        self.put_off: set[str] = set()
        self.exits = ExitStack()

    def run(self, names: Collection[str] = ()) -> None:
        with self.exits, task_group() as group:
            if self.is_scheduled:
                self._add(self._due_and_not_put_off())
            else:
                self._add(self.sources[it] for it in self.sources if not names or it in names)
            while not self._poll_for(SAVE_EVERY_SECONDS, group):
                self._save(is_last=False)
                if self.is_scheduled:
                    self._add(self._newly_due())
                if self.to_start:  # So polls that hang can't hold up the others for long.
                    self._start_next(group)
        self._save(is_last=True)

    def _due_and_not_put_off(self) -> list[Source]:
        due = due_sources(self.visit, self.sources.values())
        self.put_off = {source.name for source in to_put_off(self.visit, due)}
        return [source for source in due if source.name not in self.put_off]

    def _newly_due(self) -> list[Source]:
        if not (cluster := Cluster.objects.filter(pk=self.visit.cluster_id).first()):
            return []
        self.visit.cluster, left_alone = cluster, self.unsaved | self.put_off
        idle = [it for it in self.visit.load_sources() if it.name not in left_alone]
        self.sources |= {source.name: source for source in idle}
        return due_sources(self.visit, idle)

    def _add(self, sources: Iterable[Source]) -> None:
        added = list(sources)
        clients = Clients(self.visit.cluster, len(added))
        self.exits.callback(clients.close, keeps_sockets=self.is_scheduled)
        self.unsaved |= {source.name for source in added}
        self.to_start += ((source, clients) for source in added)
        self.to_start.sort(key=lambda each: _place_in_line(each[0]))

    def _poll_for(self, seconds: float, group: TaskGroup) -> bool:
        """Start polls as places come free, and return whether all have ended in this time."""

        def can_start() -> bool:
            awaits_version = len(group.tasks) == 1 and "version" in self.unsaved
            return bool(self.to_start) and group.busy < (1 if awaits_version else POLLS_AT_ONCE)

        deadline = time.monotonic() + seconds
        while (self.to_start or group.running) and (left := deadline - time.monotonic()) > 0:
            if can_start():
                self._start_next(group)
            else:
                group.wait_until(lambda: can_start() or not group.running, left)
        group.raise_error()
        return not (self.to_start or group.running)

    def _start_next(self, group: TaskGroup) -> None:
        source, clients = self.to_start.pop(0)
        is_routine = self.is_scheduled and source.is_in_routine
        poll = Poll(source, self.visit, clients, is_routine=is_routine)
        group.start(partial(self._poll, poll))

    def _poll(self, poll: Poll) -> None:
        result = run_poll(poll, self.jitter)
        self.results.append(result)

    def _save(self, *, is_last: bool) -> None:
        results, self.results = self.results, []
        if not (results or is_last):
            return
        save_visit = self._finish if is_last else lambda: self.visit.save_held(**self._summary())
        has_changed = save_results(self.visit, results, save_visit)
        self.unsaved -= {result.poll.source.name for result in results}
        # While polls are under way or put off, judging is left to the round of assessments.
        if is_last and not self.put_off and (has_changed or not self.is_scheduled):
            poll_finished.send(self.visit.cluster)

    def _finish(self) -> None:
        times = [it.due_at for it in self.sources.values() if it.name not in self.put_off]
        if self.put_off:
            times.append(timezone.now() + PUT_OFF_AT_MOST)
        self.visit.finish(min(filter(None, times), default=None), **self._summary())

    def _summary(self) -> dict[str, object]:
        times = (source.status.overdue_at for source in self.sources.values())
        version = self.sources.get("version")
        return {
            "quiet": self.visit.quiet,
            "stale_at": min((it for it in times if it and it >= self.known_until), default=None),
            "is_unanswered": version is not None and version.outcome in UNANSWERED,
        }


def _place_in_line(source: Source) -> tuple[bool, ...]:
    """The version goes first, as others depend on it. Sources that hung before go last."""
    return source.name != "version", source.outcome == State.UNREACHABLE, not source.kind.urgent
