"""A job is a row with a due time, and with an expiring lease while it runs."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, Self

from django.db import Error, connection, models
from django.db.models import Q
from django.utils import timezone

log = logging.getLogger(__name__)

# Renewed while the job runs, so this is only how long a killed worker's jobs wait.
LEASE = timedelta(seconds=20)

_runners: dict[type, Callable[[Any], None]] = {}


class LeaseLost(Exception):
    """The row was deleted, or another worker took it over. What isn't committed is dropped."""


def unless_asked_again(was_due: datetime | None, next_due: datetime | None) -> models.Case:
    """Return a row's next `due_at`, which keeps any time that was written since `was_due`."""
    then = models.Value(next_due, models.DateTimeField())
    return models.Case(models.When(Q(due_at=was_due), then=then), default="due_at")


class Job(models.Model):
    """Beat enqueues every row of every subclass that is due; a worker claims it and calls `run`.

    To ask for work, write a row or its `due_at`. The runner ends by calling `finish`.
    """

    due_at = models.DateTimeField(null=True, default=timezone.now, editable=False)
    queued_at = models.DateTimeField(null=True, editable=False)
    lease = models.CharField(max_length=32, default="", editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True

    def run(self) -> None:
        _runners[type(self)](self)

    @classmethod
    def set_runner(cls, runner: Callable[[Self], None]) -> None:
        """Name the function that does the work. Models can't import it, as it imports them."""
        _runners[cls] = runner

    @classmethod
    def unheld(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(Q(lease_until=None) | Q(lease_until__lt=timezone.now()))

    @classmethod
    def due(cls) -> models.QuerySet[Self]:
        return cls.unheld().filter(due_at__lte=timezone.now())

    @classmethod
    def to_enqueue(cls) -> list[int]:
        """Return the ids of the waiting jobs that beat should send now, in order."""
        waiting = cls.due().filter(queued_at=None).order_by("due_at")
        return list(waiting.values_list("pk", flat=True))

    @classmethod
    def run_if_due(cls, pk: int) -> None:
        if job := cls.claim(pk, among=cls.due()):
            job.run_claimed()
        else:
            cls._default_manager.filter(pk=pk).update(queued_at=None)

    @classmethod
    def claim(cls, pk: int, among: models.QuerySet[Self]) -> Self | None:
        lease = secrets.token_hex(16)
        among.filter(pk=pk).update(lease=lease, lease_until=timezone.now() + LEASE, queued_at=None)
        return cls._default_manager.filter(pk=pk, lease=lease).first()

    def run_claimed(self) -> None:
        with self.holding():
            self.run()

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Renew a claimed job's lease during this block. Losing the lease ends the block."""
        try:
            with self._renewing():
                yield
        except LeaseLost:
            log.info("%s: stopped, as it was deleted or taken over", self)

    def check_held(self) -> None:
        """Guard a transaction as `save_held` does, but write only if the lease is getting old."""
        if self.lease_until is None or self.lease_until - timezone.now() < LEASE * 0.75:
            self.save_held(lease_until=timezone.now() + LEASE)
        elif not self._held().select_for_update(no_key=True).exists():
            raise LeaseLost

    def save_held(self, **fields: Any) -> None:
        """Write fields only if the lease is still ours; inside a transaction, guard all of it."""
        if not self._held().update(**{"lease_until": timezone.now() + LEASE, **fields}):
            raise LeaseLost
        for name, value in fields.items():
            setattr(self, name, value)

    def finish(self, next_due: datetime | None = None, **fields: Any) -> None:
        """Give the lease back. If the job was asked for again while it ran, it stays due."""
        due_at = unless_asked_again(self.due_at, next_due)
        self.save_held(lease="", lease_until=None, due_at=due_at, **fields)
        self.due_at = next_due

    @property
    def is_busy(self) -> bool:
        """Whether it is running, or waiting for a worker."""
        now = timezone.now()
        running = self.lease_until is not None and self.lease_until > now
        return running or (self.due_at is not None and self.due_at <= now)

    def _held(self) -> models.QuerySet[Self]:
        return type(self)._default_manager.filter(pk=self.pk, lease=self.lease)

    @contextmanager
    def _renewing(self) -> Iterator[None]:
        done, held = threading.Event(), self._held()

        def renew() -> None:
            while not done.wait(LEASE.total_seconds() / 4):
                try:
                    held.update(lease_until=timezone.now() + LEASE)
                except Error as error:
                    log.warning("%s: the lease wasn't renewed: %s", self, error)
                finally:
                    connection.close()

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            done.set()
