"""This finds the new events that match a notification rule, and queues messages about them.

Events are stored some time after they happened, and keep no time of arrival. So each search covers
the last 35 minutes, and an occasional sweep the last three hours. Mutes prevent repeats.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, QuerySet, Sum

from collectors.events.models import Event
from collectors.notifications import outbox
from collectors.notifications.events.formatting import Match, draft_of
from collectors.notifications.events.query import POLICY_NAME, events_for, key_of
from collectors.notifications.models import Mute, Rule
from collectors.storage import bulk

LOOK_EVERY, LOOK_BACK = timedelta(seconds=15), timedelta(minutes=35)
SWEEP_EVERY, SWEEP_BACK = timedelta(minutes=5), timedelta(hours=3)
# After the first sign of a pattern, the rule waits this long for more of it, and for others.
GROUP_WAIT = timedelta(seconds=15)


def write_events(rule: Rule, now: datetime) -> datetime:
    if rule.grouping_since and now < rule.grouping_since + GROUP_WAIT:
        return rule.grouping_since + GROUP_WAIT
    if rule.grouping_since and not outbox.has_room(rule, now):
        return now + LOOK_EVERY
    swept_at = rule.swept_at or rule.started_at
    is_sweep = rule.grouping_since or now - swept_at >= SWEEP_EVERY
    furthest = swept_at - SWEEP_BACK if is_sweep else now - LOOK_BACK
    since = max(furthest, rule.started_at).replace(microsecond=0)
    events = events_for(rule, since)
    matches = _unmuted(rule, events, since)
    if matches and not rule.grouping_since:
        rule.save_held(grouping_since=now)
        return now + GROUP_WAIT
    if is_sweep:
        _write(rule, events, matches, since, now)
    return now + LOOK_EVERY


def _unmuted(rule: Rule, events: QuerySet[Event], since: datetime) -> dict[int, Match]:
    mutes = dict(rule.mutes.values_list("key", "until"))
    rows = events.values_list("pattern__digest", "type", POLICY_NAME)
    found = {}
    for pattern, type, policy, last_seen, count in rows.annotate(Max("last_seen"), Sum("count")):
        key = key_of(pattern, type, policy)
        if last_seen >= (unmuted_at := max(since, mutes.get(key, since))):
            found[key] = Match(pattern, type, policy, unmuted_at, last_seen, count)
    return found


def _write(
    rule: Rule, events: QuerySet[Event], found: dict[int, Match], since: datetime, now: datetime
) -> None:
    draft = draft_of(rule, events, list(found.values())) if found else None
    until = (now + timedelta(minutes=rule.quiet_minutes)).replace(microsecond=0)
    # A cluster's clock may be ahead, and the same event must not outlast its own mute.
    mutes = [
        Mute(rule=rule, key=key, until=max(until, it.last_seen + timedelta(seconds=1)))
        for key, it in found.items()
    ]
    with transaction.atomic():
        rule.mutes.filter(until__lt=since).delete()
        bulk.save(Mute, mutes, ("rule", "key"))
        if draft:
            outbox.write(rule, draft, now)
        rule.save_held(swept_at=now, grouping_since=None, held_since=None)
