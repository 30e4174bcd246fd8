"""This sends a rule's waiting messages in order, and backs off while its destination fails."""

import logging
import time
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from collectors.clusters.vault import VaultError
from collectors.notifications.delivery import sender
from collectors.notifications.delivery.destination import destination_of
from collectors.notifications.delivery.failures import Failure
from collectors.notifications.models import Message, Rule
from collectors.notifications.text import moment
from collectors.storage.database import release_connection

log = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=5), timedelta(minutes=1)
SET_ASIDE_AFTER = 3
GIVE_UP_AFTER = timedelta(days=7)
LATE_AFTER = timedelta(minutes=5)
# After this many seconds of sending, the job starts again, so that it also writes what is new.
SECONDS_PER_RUN = 10


def deliver(rule: Rule) -> datetime | None:
    """Send what is due, and return the time of the next attempt, if any message still waits."""
    deadline = time.monotonic() + SECONDS_PER_RUN
    while message := _next(rule):
        assert message.send_at
        if message.send_at > timezone.now() or time.monotonic() > deadline:
            return message.send_at
        rule.save_held()  # A worker that has lost the rule must not send.
        _record(rule, message, _send(rule, message))
    return None


def _next(rule: Rule) -> Message | None:
    """Return a test if one waits, or else the oldest message or one that was set aside."""
    waiting: QuerySet[Message] = rule.messages.waiting()
    if not waiting.exists():
        return None
    if (test := waiting.filter(is_test=True).first()) or rule.paused:
        return test
    in_line = waiting.filter(is_set_aside=False).order_by("pk").first()
    aside = waiting.filter(is_set_aside=True).order_by("send_at").first()
    heads = filter(None, [in_line, aside])
    return min(heads, key=lambda it: it.send_at or it.written_at, default=None)


def _send(rule: Rule, message: Message) -> Failure | None:
    try:
        url = destination_of(rule)
    except VaultError as error:
        return Failure(str(error))
    body = message.body
    if timezone.now() - message.written_at > LATE_AFTER:
        body = f"This comes late. It was written at {moment(message.written_at)}.\n\n{body}"
    release_connection()
    return sender.send_in_time(sender.Envelope(url, message.title, body, message.level))


def _record(rule: Rule, message: Message, failure: Failure | None) -> None:
    row, now, attempts = rule.messages.filter(pk=message.pk), timezone.now(), message.attempts + 1
    if failure is None:
        row.update(attempts=attempts, sent_at=now, send_at=None)
        return
    log.warning("rule=%s: a message wasn't delivered: %s", rule, failure.reason)
    is_aside = failure.is_refusal and attempts >= SET_ASIDE_AFTER
    wait = min(FIRST_WAIT * 2 ** min(attempts - 1, 10), timedelta.max if is_aside else LONGEST_WAIT)
    is_last = message.is_test or now - message.written_at > GIVE_UP_AFTER
    send_at = None if is_last else now + wait
    row.update(attempts=attempts, error=failure.reason, is_set_aside=is_aside, send_at=send_at)
