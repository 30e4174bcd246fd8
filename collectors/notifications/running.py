"""The worker runs each rule as a job of its own: it writes what is due, then sends the outbox."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from collectors.jobs.job import LeaseLost
from collectors.notifications.delivery.retrying import deliver
from collectors.notifications.digest.schedule import write_digest
from collectors.notifications.events.writing import write_events
from collectors.notifications.findings.writing import write_findings
from collectors.notifications.models import Rule

log = logging.getLogger(__name__)

RETRY_AFTER = timedelta(minutes=1)
# Each of these writes the messages that are due at a time, and returns when to look again.
WRITERS: dict[str, Callable[[Rule, datetime], datetime]] = {
    Rule.Kind.FINDINGS: write_findings,
    Rule.Kind.EVENTS: write_events,
    Rule.Kind.DAILY: write_digest,
    Rule.Kind.WEEKLY: write_digest,
}


def run_rule(rule: Rule) -> None:
    next_look = None if rule.paused else _write(rule)
    next_attempt = deliver(rule)
    rule.finish(
        min(filter(None, [next_look, next_attempt]), default=None), is_broken=rule.is_broken
    )


def _write(rule: Rule) -> datetime:
    """If writing fails, the rule shows as failing, and what is in its outbox is still sent."""
    rule.is_broken = False
    try:
        return WRITERS[rule.kind](rule, timezone.now())
    except (LeaseLost, OperationalError, InterfaceError):
        raise
    except Exception:
        log.exception("rule=%s: its messages couldn't be written", rule)
        rule.is_broken = True
        return timezone.now() + RETRY_AFTER
