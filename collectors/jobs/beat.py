"""This scheduler for Celery beat enqueues the jobs that the database says are due."""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from celery.beat import Scheduler
from django.apps import apps
from django.utils import timezone

from collectors.celery import app, run_job
from collectors.jobs import marks
from collectors.jobs.heartbeat import EVERY, Heartbeat
from collectors.jobs.job import Job
from collectors.storage import database

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
# The queue of visits is short, so it is topped up sooner after a tick that sent many jobs.
BUSY_TICK_SECONDS, MANY_JOBS = 0.1, 10
RETRY_SECONDS = 3
LOST_AFTER = timedelta(seconds=15)


class DatabaseScheduler(Scheduler):
    next_heartbeat = 0.0

    def tick(self, *args: Any, **kwargs: Any) -> float:
        """Enqueue what is due, and return the seconds until the next tick."""
        try:
            if time.monotonic() >= self.next_heartbeat:
                Heartbeat.record_beat()
                self.next_heartbeat = time.monotonic() + EVERY.total_seconds()
            sent = enqueue_due()
        except Exception as error:  # Beat must outlive a restart of the database or the broker.
            log.warning("Nothing was enqueued: %s", error)
            database.reconnect()
            return RETRY_SECONDS
        return BUSY_TICK_SECONDS if sent >= MANY_JOBS else TICK_SECONDS


def enqueue_due() -> int:
    """Send the jobs that are due, and return their number.

    A row is marked while it is in the queue, so the queue is bounded while workers are down.
    """
    kinds = [model for model in apps.get_models() if issubclass(model, Job)]
    _forget_lost(kinds)
    return sum(_enqueue(kind) for kind in marks.kinds_with_waiting_jobs(kinds))


def _enqueue(kind: type[Job]) -> int:
    if not (ids := kind.to_enqueue()):
        return 0
    # A second beat may have marked some since they were chosen, and those are for it to send.
    marked = marks.mark(kind, ids)
    in_order = [pk for pk in ids if pk in marked]
    for sent, pk in enumerate(in_order):
        try:
            run_job.delay(kind._meta.label, pk)
        except Exception:
            marks.unmark(kind, in_order[sent:], marked_by=timezone.now())
            raise
    return len(marked)


def _forget_lost(kinds: Sequence[type[Job]]) -> None:
    """Unmark the jobs that were lost with a broker or a worker, so that they are sent again.

    If there are more marks than messages, the oldest marks are taken to be the lost ones.
    """
    cutoff = timezone.now() - LOST_AFTER
    every_mark = marks.read_marks(kinds, old_before=cutoff)
    if old := [mark for mark in every_mark if mark.is_old]:
        lost = old[: max(0, len(every_mark) - queue_length())]
        for kind in {mark.kind for mark in lost}:
            marks.unmark(kind, [mark.pk for mark in lost if mark.kind is kind], marked_by=cutoff)


def queue_length() -> int:
    with app.connection_or_acquire() as broker:
        channel: Any = broker.ensure_connection(max_retries=0).default_channel
        return int(channel.queue_declare(app.conf.task_default_queue).message_count)
