"""This replays the stored events through a rule, for the preview. It writes nothing.

An event that repeats is taken to have done so all the time from its first to its last occurrence.
"""

from collections import defaultdict
from datetime import datetime, timedelta
from functools import partial
from heapq import heapify, heappop, heappush

from collectors.notifications.events.formatting import Match, draft_of
from collectors.notifications.events.query import POLICY_NAME, events_for, key_of
from collectors.notifications.events.writing import GROUP_WAIT, LOOK_EVERY
from collectors.notifications.models import Rule
from collectors.notifications.preview_outbox import PreviewOutbox
from collectors.notifications.text import Draft

MOST_EVENTS = 50_000


def replay_events(rule: Rule, start: datetime, end: datetime, outbox: PreviewOutbox) -> None:
    events, quiet = events_for(rule, start), timedelta(minutes=rule.quiet_minutes)
    columns = "pattern__digest", "type", POLICY_NAME, "first_seen", "last_seen"
    rows = list(events.order_by("-last_seen").values_list(*columns)[:MOST_EVENTS])
    outbox.is_cut_short = len(rows) == MOST_EVENTS
    named, spans = {}, defaultdict(list)
    for pattern, type, policy, first_seen, last_seen in sorted(rows, key=lambda row: row[3])[::-1]:
        named[key := key_of(pattern, type, policy)] = pattern, type, policy
        spans[key].append((max(first_seen, start), last_seen))
    # This holds the next time at which each pattern occurs and isn't muted.
    upcoming = [(each[-1][0], key) for key, each in spans.items()]
    heapify(upcoming)
    while upcoming:
        ready_at = upcoming[0][0] + LOOK_EVERY + GROUP_WAIT
        if (time := outbox.first_room(ready_at)) > end:
            return
        matches = []
        while upcoming and upcoming[0][0] <= time:
            since, key = heappop(upcoming)
            matches.append(Match(*named[key], since, time, len(spans[key])))
            while spans[key] and spans[key][-1][1] < time + quiet:
                spans[key].pop()
            if spans[key]:
                heappush(upcoming, (max(spans[key][-1][0], time + quiet), key))
        outbox.write(partial(_draft, rule, matches, time), ready_at, time)


def _draft(rule: Rule, matches: list[Match], time: datetime) -> Draft:
    events = events_for(rule, min(it.since for it in matches))
    return draft_of(rule, events.filter(first_seen__lte=time), matches)
