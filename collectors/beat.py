"""Celery beat's scheduler: it enqueues the jobs that the database says are due."""

import logging
from datetime import timedelta
from typing import Any

from celery.beat import Scheduler
from django.apps import apps
from django.db import close_old_connections
from django.utils import timezone

from collectors.celery import app, run_job
from collectors.jobs import Job

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
LOST_AFTER = timedelta(seconds=15)


class DatabaseScheduler(Scheduler):
    def tick(self, *args: Any, **kwargs: Any) -> float:
        try:
            enqueue_due()
        except Exception as error:  # beat outlives a restart of the database or the broker
            log.warning("Nothing was enqueued: %s", error)
            close_old_connections()
            return 5
        return TICK_SECONDS


def enqueue_due() -> None:
    """A row is in the queue at most once, so the queue is bounded while workers are down."""
    for model in apps.get_models():
        if issubclass(model, Job):
            _forget_lost(model)
            for pk in model.to_enqueue():
                # Conditional, so that a second beat sends nothing twice.
                if model.due().filter(pk=pk, queued_at=None).update(queued_at=timezone.now()):
                    run_job.delay(model._meta.label, pk)


def _forget_lost(model: type[Job]) -> None:
    """Rows still marked as queued when the queue is empty were lost with a broker or a worker."""
    waiting = model._default_manager.filter(queued_at__lt=timezone.now() - LOST_AFTER)
    if waiting.exists() and queue_length() == 0:
        waiting.update(queued_at=None)


def queue_length() -> int:
    with app.connection_for_read() as broker:
        channel: Any = broker.default_channel
        return int(channel.queue_declare(app.conf.task_default_queue).message_count)
