"""This turns the notices that are ready into a message, and marks them as reported."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from operator import attrgetter

from django.db import transaction
from django.db.models import QuerySet

from collectors.clusters.models import Cluster
from collectors.notifications import outbox
from collectors.notifications.findings.formatting import Item, draft_of
from collectors.notifications.findings.grouping import ready_summary, waiting_news
from collectors.notifications.findings.tracking import note_backlog
from collectors.notifications.findings.waivers import waived_among
from collectors.notifications.models import Notice, Rule
from collectors.notifications.models.notice import News
from collectors.policies.episodes import FLAP
from collectors.storage.bulk import ids_in

LOOK_EVERY, SWEEP_EVERY = timedelta(seconds=10), timedelta(minutes=5)
_REPLICA = ("cluster_id", "subject", "namespace", "name", "key")


def write_findings(rule: Rule, now: datetime) -> datetime:
    if rule.swept_at is None or now - rule.swept_at >= SWEEP_EVERY:
        note_backlog(rule, now)
        rule.save_held(swept_at=now)
    waiting, send_at = waiting_news(rule, now)
    news = waiting if send_at and send_at <= now else None
    summary = ready_summary(rule, now)
    if rule.held_since and news is None and summary is None:
        rule.save_held(held_since=None)  # What was held has been waived or deleted.
    for notices, is_summary in ((news, False), (summary, True)):
        if notices is not None and outbox.has_room(rule, now):
            _write(rule, notices, now, is_summary=is_summary)
    return min(send_at, now + LOOK_EVERY) if send_at and news is None else now + LOOK_EVERY


def take_items(rule: Rule, notices: Iterable[Notice], now: datetime) -> list[Item]:
    """Mark the notices as reported, in memory only, and return what the rule sends of them."""
    taken = ((notice.take_news(now), notice.finding) for notice in notices)
    return [Item(news, it) for news, it in taken if news and (rule.resolved or not news.is_over)]


def _write(rule: Rule, ready: QuerySet[Notice], now: datetime, *, is_summary: bool) -> None:
    """The message is formatted outside the transaction, as there may be thousands of findings."""
    light = ready.select_related("finding").defer("finding__details")
    notices = list(light.prefetch_related("finding__cluster"))
    items = _worth_sending(rule, take_items(rule, notices, now), now)
    draft = draft_of(rule, items, is_summary=is_summary) if items else None
    with transaction.atomic():
        Cluster.objects.filter(pk__in=ids_in({it.finding.cluster_id for it in notices})).lock()
        _mark_reported(notices)
        if draft:
            outbox.write(rule, draft, now)
        else:
            rule.save_held()  # A worker that has lost the rule must mark nothing.


def _worth_sending(rule: Rule, items: list[Item], now: datetime) -> list[Item]:
    """Leave out what is waived but still open, and policies whose own finding says they flap."""
    waived = waived_among([it.finding for it in items], now)
    flaps = rule.chosen_findings().filter(subject="policies", check_name=FLAP, until=None)
    flapping = set(flaps.values_list(*_REPLICA))
    return [
        Item(news, finding)
        for news, finding in items
        if finding.pk not in waived
        and not (news is News.FLAPPING and attrgetter(*_REPLICA)(finding) in flapping)
    ]


def _mark_reported(notices: list[Notice]) -> None:
    """A notice that has changed again since it was read goes on waiting."""
    stored = Notice.objects.filter(pk__in=ids_in([it.pk for it in notices]))
    changed_at = dict(stored.values_list("pk", "changed_at"))
    alike = defaultdict(list)
    for notice in notices:
        names = ["reported", "reported_rank"]
        names += ["waiting_since"] * (changed_at.get(notice.pk) == notice.changed_at)
        alike[tuple((name, getattr(notice, name)) for name in names)].append(notice.pk)
    for fields, ids in alike.items():
        Notice.objects.filter(pk__in=ids_in(ids)).update(**dict(fields))
