"""This module runs the trackers over new events, and stores the events, spans and episodes."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

import msgspec
from django.conf import settings
from django.db.models import Model

from collectors.fields import to_micros
from collectors.policies.history import History
from collectors.policies.lane import REAL, RealChange, record_on_timeline
from collectors.policies.models import UNCHANGED, Checkpoint, ComplianceEvent, Episode, Span
from collectors.policies.records import BEGINNING, Origin
from collectors.policies.texts import Texts
from collectors.policies.tracker import OVERFLOW
from collectors.policies.versions import TRACKER_VERSION
from collectors.storage import bulk

EVENTS_BETWEEN_CHECKPOINTS = 200

# After the cluster and the template, each table's rows have these key columns and other columns.
_COLUMNS: dict[type[Model], tuple[Sequence[str], Sequence[str]]] = {
    ComplianceEvent: (("time", "message_id"), ("cause", "unseen_since")),
    Span: (("kind", "start"), ("end",)),
    Episode: (("kind", "start"), ("last", "end", "count")),
    Checkpoint: (("time",), ("tracker",)),
}
# Plain rows are used because model instances would cost as much as the SQL.
Rows = defaultdict[type[Model], list[bulk.Row]]


def record(histories: Sequence[History], texts: Texts) -> list[tuple[datetime, datetime]]:
    """Store the arrivals, and return the gaps that they leave. The caller saves the templates."""
    texts.load(text for history in histories for _, text in history.arrived)
    rows: Rows = defaultdict(list)
    gaps, real, replayed = [], list[RealChange](), []
    for history in histories:
        if history.arrived or history.is_outdated:
            # What is lost before a template is first seen is no gap in the polling.
            was_seen = history.tracker.last or history.had_no_events
            if history.is_rewound:
                replayed.append((history.template, min(history.arrived)[0]))
            real += _track(history, texts, rows)
            _add_derived(history, rows)
            spans = history.derived.spans.items() if was_seen else ()
            gaps += [(start, end) for (kind, start), end in spans if kind == OVERFLOW and end]
    for model, (key, rest) in _COLUMNS.items():
        columns = "cluster_id", "template_id", *key, *rest
        ending = bulk.overwriting(rest, ("template_id", *key))
        bulk.insert(model._meta.db_table, columns, rows[model], ending)
    record_on_timeline(real, replayed, texts)
    return [(start, end) for start, end in gaps if start > BEGINNING]


def _track(history: History, texts: Texts, rows: Rows) -> list[RealChange]:
    """Add the history's rows, and return its real changes."""
    real = []
    template, tracker, events = history.template, history.tracker, rows[ComplianceEvent]
    owner, thresholds = (template.cluster_id, template.pk), settings.EPISODE_THRESHOLDS
    template.note_change(tracker.last[0] if tracker.last else BEGINNING)
    for key, gap in sorted(history.arrived.items()):
        (time, text), last = key, tracker.last
        if last and tracker.since_checkpoint >= EVENTS_BETWEEN_CHECKPOINTS and last[0] < time:
            tracker.since_checkpoint = 0
            rows[Checkpoint].append((*owner, to_micros(last[0]), _encoded(tracker)))
        if template.origin != Origin.POLICY and last and last[1] == text:
            cause = UNCHANGED
            tracker.note(key)
        else:
            before = tracker.latest and tracker.latest.state
            cause = tracker.add(key, texts[text], gap, thresholds, history.derived)
            if cause in REAL:
                real.append(RealChange(template, time, text, before, texts[text].state))
        message = template.message_id = texts.key_of(text)
        events.append((*owner, to_micros(time), message, str(cause), gap and to_micros(gap)))
    if tracker.quoted is not None:
        template.quoted_message = texts.key_of(tracker.quoted)
    template.fault = tracker.latest.fault if tracker.latest else ""
    template.fault_since = (tracker.fault_since or template.seen_at) if template.fault else None
    template.tracker, template.rules_version = _encoded(tracker), TRACKER_VERSION
    return real


def _add_derived(history: History, rows: Rows) -> None:
    owner = history.template.cluster_id, history.template.pk
    for (kind, start), end in history.derived.spans.items():
        rows[Span].append((*owner, str(kind), to_micros(start), end and to_micros(end)))
    for (kind, _), burst in history.derived.episodes.items():
        times = map(to_micros, (burst.start, burst.last, burst.end))
        rows[Episode].append((*owner, kind, *times, burst.count))


def _encoded(tracker: msgspec.Struct) -> str:
    return msgspec.json.encode(tracker).decode()
