"""This module stores a batch of policy objects, from a poll or from a file.

A poll gives changes in order. Files may come in any order and more than once, so there the newest
version of an object decides its state, and every version adds to its history.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone
from msgspec.structs import replace

from collectors.api.follow import Change
from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object
from collectors.policies.history import History, merge
from collectors.policies.identity import KeyedReading, identify, version_of
from collectors.policies.models import Holder, Span, Template
from collectors.policies.recording import record
from collectors.policies.records import BEGINNING, Origin, Reading, Status, Unusable
from collectors.policies.recount import note_change
from collectors.policies.texts import Texts
from collectors.policies.tracker import ABSENT
from collectors.policies.versions import TRACKER_VERSION
from collectors.storage import bulk
from collectors.subjects.file_kinds import Tally

Parser = Callable[[Object], Reading]

NOT_POLLED = "a policy that polls of this cluster don't see"


@dataclass
class Batch:
    cluster: Cluster
    now: datetime
    polled: bool = False
    # In a poll, this is when the source was last up to date. Nothing earlier was missed.
    read_at: datetime = BEGINNING
    # This is true for a file whose source has been polled. It may only add to the past.
    is_outranked: bool = False
    gaps: list[tuple[datetime, datetime]] = field(default_factory=list)

    def store(self, parse: Parser, changes: Sequence[Change]) -> Tally:
        tally, parsed = Tally(), []
        for change, item in changes:
            try:
                parsed.append(identify(self.cluster.pk, change, item, parse(item)))
            except Unusable as reason:
                tally.skipped[str(reason)] += 1
        self._load(parsed)
        if self.is_outranked:
            known = [each for each in parsed if each.templates.keys() & self.histories.keys()]
            tally.skipped.update([NOT_POLLED] * (len(parsed) - len(known)))
            parsed = known
        newer = list(map(self._add_to_past if self.is_outranked else self._apply, parsed))
        late = [history for history in self.histories.values() if not history.drop_known()]
        for each, is_newer in zip(parsed, newer, strict=True):
            histories = filter(None, map(self.histories.get, each.templates))
            if is_newer or any(history.arrived for history in histories):
                tally.stored += 1
            else:
                tally.known += 1
        for history in late:
            history.rewind()
        self.gaps = record(list(self.histories.values()), self.texts)
        bulk.save(Holder, list(self.holders.values()))
        bulk.save(Template, [history.template for history in self.histories.values()])
        bulk.save(Span, self.absences, unique=("template", "kind", "start"))
        return tally

    def _load(self, parsed: list[KeyedReading]) -> None:
        self.texts = Texts(self.cluster)
        self.absences: list[Span] = []
        self.holders = Holder.objects.in_bulk({each.holder for each in parsed})
        templates = {
            template.pk: template
            for holders in bulk.chunks(list(self.holders))
            for template in Template.objects.filter(holder__in=holders)
        }
        mentioned = {key for each in parsed for key in each.templates}
        templates |= Template.objects.in_bulk(mentioned - templates.keys())
        self.histories = {key: History.of(template) for key, template in templates.items()}
        self.held: defaultdict[int, set[int]] = defaultdict(set)
        for template in templates.values():
            self.held[template.holder_id].add(template.pk)

    def _apply(self, seen: KeyedReading) -> bool:
        """Apply one version of an object, and return whether it is the newest so far."""
        reading, holder = seen.reading, self._holder(seen)
        version = version_of(reading, self.now, break_ties=not self.polled)
        statuses = {} if seen.change == "DELETED" else seen.templates
        if reading.uid and holder.uid and reading.uid != holder.uid:
            holder.recreated = True
            for key in self.held[holder.pk]:
                self.histories[key].template.note_change(self.now)
        holder.seen_at = max(holder.seen_at, self.now)
        if newer := self.polled or version > holder.version:
            holder.version, holder.created = version, reading.created
            holder.uid = reading.uid or holder.uid
            for key in self.held[holder.pk] - statuses.keys():
                template = self.histories[key].template
                if template.holder_id == holder.pk and not template.gone:
                    template.gone = True
                    template.seen_at = self.now if self.polled else template.seen_at
                    template.note_change(template.seen_at)
        for key, status in statuses.items():
            history = self._history(key, reading.origin)
            template = history.template
            is_first_full_reading = version == template.version and not template.is_classified
            if self.polled or version > template.version or is_first_full_reading:
                template.describe(status, holder, version)
                self.held[holder.pk].add(key)
            self._add_entries(history, status, listed=seen.change == "ADDED")
        return newer

    def _add_to_past(self, seen: KeyedReading) -> bool:
        """Add only the entries from before the latest polled one. This version is never newest."""
        for key, status in seen.templates.items():
            if (history := self.histories.get(key)) and (last := history.tracker.last):
                past = tuple(it for it in status.entries if (it.time or self.now) < last[0])
                self._add_entries(history, replace(status, entries=past), listed=False)
        return False

    def _holder(self, seen: KeyedReading) -> Holder:
        if seen.holder not in self.holders:
            where = {"group": seen.group, "kind": seen.kind, "namespace": seen.reading.namespace}
            new = Holder(id=seen.holder, cluster=self.cluster, seen_at=self.now, **where)
            self.holders[seen.holder] = new
        return self.holders[seen.holder]

    def _history(self, key: int, origin: Origin) -> History:
        """Return a template's history, creating it if needed, and note that it was just seen."""
        if key not in self.histories:
            new = Template(id=key, cluster=self.cluster, origin=origin, seen_at=self.now)
            new.rules_version, new.changed_since = TRACKER_VERSION, BEGINNING
            self.histories[key] = History.of(new)
        template = self.histories[key].template
        if template.gone:
            template.note_change(template.seen_at)
        if self.polled and template.gone:
            away = {"kind": ABSENT, "start": template.seen_at, "end": self.now}
            self.absences.append(Span(cluster=self.cluster, template=template, **away))
        template.seen_at = max(template.seen_at, self.now)
        return self.histories[key]

    def _add_entries(self, history: History, status: Status, listed: bool) -> None:
        for index, (time, text) in enumerate(status.entries):
            text_digest = self.texts.digest_of(text)
            if self.polled and history.template.origin != Origin.POLICY:
                # A watch shows every change; a list, only the last of them.
                history.add_if_changed(
                    time, text_digest, self.now, self.read_at if listed else None
                )
                continue
            time, gap = time or self.now, None
            if index == 0 and status.overflowed:
                gap = self.read_at if self.read_at < time else BEGINNING
            merge(history.arrived, (time, text_digest), gap)


def mark_gone(holders: QuerySet[Holder], last_seen: datetime, is_unread: bool = False) -> int:
    """Mark the templates of objects that no watch saw go, and return how many there were."""
    templates = Template.objects.filter(holder__in=holders, gone=False)
    return note_change(templates, last_seen, gone=True, is_unread=is_unread, seen_at=last_seen)


def confirm_deleted(holders: QuerySet[Holder]) -> int:
    """Record that these objects' unread templates are now known not to exist, and count them."""
    templates = Template.objects.filter(holder__in=holders, is_unread=True)
    return note_change(templates, timezone.now(), is_unread=False)
