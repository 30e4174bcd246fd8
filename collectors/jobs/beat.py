"""Celery beat's scheduler: it enqueues the jobs that the database says are due."""

import logging
from datetime import timedelta
from typing import Any

from celery.beat import Scheduler
from django.apps import apps
from django.utils import timezone

from collectors.celery import app, run_job
from collectors.jobs.heartbeat import Heartbeat
from collectors.jobs.job import Job
from collectors.storage import database

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
RETRY_SECONDS = 3
LOST_AFTER = timedelta(seconds=15)


class DatabaseScheduler(Scheduler):
    def tick(self, *args: Any, **kwargs: Any) -> float:
        try:
            Heartbeat.record_beat()
            enqueue_due()
        except Exception as error:  # beat outlives a restart of the database or the broker
            log.warning("Nothing was enqueued: %s", error)
            database.reconnect()
            return RETRY_SECONDS
        return TICK_SECONDS


def enqueue_due() -> None:
    """A row is marked while it is in the queue, so the queue is bounded while workers are down."""
    kinds = [model for model in apps.get_models() if issubclass(model, Job)]
    _forget_lost(kinds)
    for kind in kinds:
        for pk in kind.to_enqueue():
            _enqueue(kind, pk)


def _enqueue(kind: type[Job], pk: int) -> None:
    # Conditional, so that a second beat sends nothing twice.
    if kind.due().filter(pk=pk, queued_at=None).update(queued_at=timezone.now()):
        try:
            run_job.delay(kind._meta.label, pk)
        except Exception:
            kind._default_manager.filter(pk=pk).update(queued_at=None)
            raise


def _forget_lost(kinds: list[type[Job]]) -> None:
    """With more marks than messages, some were lost with a broker or a worker: the oldest."""
    marks: list[tuple[Any, type[Job], int]] = [
        (queued_at, kind, pk)
        for kind in kinds
        for queued_at, pk in kind.queued().values_list("queued_at", "pk")
    ]
    cutoff = timezone.now() - LOST_AFTER
    if old := sorted((mark for mark in marks if mark[0] < cutoff), key=lambda mark: mark[0]):
        for queued_at, kind, pk in old[: max(0, len(marks) - queue_length())]:
            kind.queued().filter(pk=pk, queued_at=queued_at).update(queued_at=None)


def queue_length() -> int:
    with app.connection_for_read() as broker:
        channel: Any = broker.ensure_connection(max_retries=0).default_channel
        return int(channel.queue_declare(app.conf.task_default_queue).message_count)
