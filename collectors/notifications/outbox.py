"""This writes a rule's messages to the outbox, within the rule's hourly cap."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from collectors.formats.formatting import counted
from collectors.notifications.models import Message, Rule
from collectors.notifications.text import Draft, link, moment
from collectors.storage.deleting import delete_batch

HOUR = timedelta(hours=1)
KEPT_FOR = timedelta(days=30)


def capped_until(rule: Rule, written: Sequence[datetime]) -> datetime | None:
    """Given the times of the last hour's messages, in order, return when the next may follow."""
    return written[-rule.hourly_cap] + HOUR if len(written) >= rule.hourly_cap else None


def has_room(rule: Rule, now: datetime) -> bool:
    """Say whether the cap allows a message. If not, the rule is marked as holding news back."""
    is_capped = capped_until(rule, _last_hour(rule, now)) is not None
    if is_capped and not rule.held_since:
        rule.save_held(held_since=now)
    return not is_capped


def write(rule: Rule, draft: Draft, now: datetime) -> None:
    """Add a message. Call it in the transaction that marks its news as reported."""
    draft = with_cap_notes(rule, draft, rule.held_since, [*_last_hour(rule, now), now])
    rule.save_held(held_since=None)
    rule.messages.create(**draft._asdict(), written_at=now, send_at=now)


def with_cap_notes(
    rule: Rule, draft: Draft, held_since: datetime | None, written: Sequence[datetime]
) -> Draft:
    """Add a note at the top if the cap held this message back, or will hold back the next."""
    cap, notes = f"cap of {counted(rule.hourly_cap, 'message')} an hour", []
    if held_since:
        notes.append(f"The rule's {cap} has held back what follows since {moment(held_since)}.")
    if not rule.is_digest and (until := capped_until(rule, written)):
        notes.append(
            f"The rule has reached its {cap}. Further news is held back until {moment(until)}, "
            "and then comes as one message."
        )
    return draft._replace(body="\n\n".join([*notes, draft.body]))


@transaction.atomic
def send_test(rule: Rule) -> None:
    """Ask the worker for a test. It goes first, is tried once, and doesn't count for the cap."""
    Rule.objects.filter(pk=rule.pk).update(due_at=timezone.now())
    if not rule.messages.waiting().filter(is_test=True).exists():
        body = f"This is a test of the rule “{rule.name}”. Nothing is wrong.\n{link('/findings/')}"
        rule.messages.create(**Draft("A test from Watchkeeper", body)._asdict(), is_test=True)


def sweep_messages() -> Iterator[None]:
    old = Message.objects.filter(send_at=None, written_at__lt=timezone.now() - KEPT_FOR)
    while delete_batch(old):
        yield


def _last_hour(rule: Rule, now: datetime) -> list[datetime]:
    recent = rule.messages.filter(written_at__gt=now - HOUR, is_test=False)
    return list(recent.order_by("written_at").values_list("written_at", flat=True))
