"""This writes a digest when it is due. It covers all the time since the last one."""

from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.db.models import Max

from collectors.findings.answers import bring_up_to_date
from collectors.findings.models import Finding
from collectors.notifications import outbox
from collectors.notifications.digest.formatting import draft_of
from collectors.notifications.digest.period import Period
from collectors.notifications.models import Rule
from collectors.notifications.preview_outbox import PreviewOutbox

DAY = timedelta(days=1)
PREVIEW_SECONDS = 3


def write_digest(rule: Rule, now: datetime) -> datetime:
    if (due := next_digest(rule)) > now:
        return due
    bring_up_to_date(rule.chosen_clusters())
    last_finding = Finding.objects.aggregate(last=Max("pk"))["last"] or 0
    period = Period(rule, rule.swept_at or due - _length(rule), now, rule.last_finding)
    draft = draft_of(period)
    with transaction.atomic():
        rule.save_held(swept_at=now, last_finding=last_finding)
        outbox.write(rule, draft, now)
    return next_digest(rule)


def next_digest(rule: Rule) -> datetime:
    """Return the rule's hour, on any day or on a Monday, that first follows its last digest."""
    after = rule.swept_at or rule.started_at
    time = after.replace(hour=rule.digest_hour, minute=0, second=0, microsecond=0)
    time -= DAY * time.weekday() * (rule.kind == Rule.Kind.WEEKLY)
    return time if time > after else time + _length(rule)


def replay_digests(rule: Rule, _: datetime, end: datetime, preview: PreviewOutbox) -> None:
    """Much of a digest is the present state, so the preview is the one that would be sent now."""
    bring_up_to_date(rule.chosen_clusters(), seconds=PREVIEW_SECONDS)
    preview.write(partial(draft_of, Period(rule, end - _length(rule), end)), end, end)


def _length(rule: Rule) -> timedelta:
    return 7 * DAY if rule.kind == Rule.Kind.WEEKLY else DAY
