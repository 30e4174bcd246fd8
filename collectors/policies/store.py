"""Stores a batch of policy objects, from a poll or from a file.

A poll tells what happened, in order. Files may come in any order and more than once, so there the
newest version of an object decides its state, and every version adds to its history.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from collectors import bulk
from collectors.clusters.follow import Change
from collectors.clusters.models import Cluster
from collectors.decoding import Object, text_at
from collectors.fields import digest, to_micros
from collectors.policies.history import History, merge, record
from collectors.policies.models import Holder, Span, Template
from collectors.policies.records import Origin, Reading, Status, Unusable
from collectors.policies.texts import Texts
from collectors.policies.tracker import ABSENT, BEGINNING
from collectors.registry import Tally

Parser = Callable[[Object], Reading]


class _Parsed(NamedTuple):
    change: Change
    reading: Reading
    holder: int
    templates: dict[int, Status]


@dataclass
class Batch:
    cluster: Cluster
    now: datetime
    polled: bool = False
    # For a poll: when the source was last up to date. Nothing before then can have been missed.
    read_at: datetime = BEGINNING
    gaps: list[tuple[datetime, datetime]] = field(default_factory=list)

    def store(self, parse: Parser, changes: Sequence[Change]) -> Tally:
        tally, parsed = Tally(), []
        for change in changes:
            try:
                parsed.append(self._identified(change, parse(change.object)))
            except Unusable as reason:
                tally.skipped[str(reason)] += 1
        self._load(parsed)
        newer = [self._apply(each) for each in parsed]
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

    def _identified(self, change: Change, reading: Reading) -> _Parsed:
        kind = _group_and_kind(change.object)
        # A result is the same result in whichever report it stands.
        place = "" if reading.origin == Origin.REPORT else reading.namespace
        templates = {
            digest(
                *(self.cluster.pk, reading.origin, place, each.policy, each.template),
                each.kind if reading.origin == Origin.REPORT else "",
            ): each
            for each in reading.statuses
        }
        holder = digest(self.cluster.pk, *kind, reading.namespace, reading.name)
        return _Parsed(change, reading, holder, templates)

    def _load(self, parsed: list[_Parsed]) -> None:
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

    def _apply(self, parsed: _Parsed) -> bool:
        """Whether this is the newest version of the object so far."""
        change, reading, key, statuses = parsed
        version = self._version(reading)
        if key not in self.holders:
            group, kind = _group_and_kind(change.object)
            self.holders[key] = Holder(
                id=key,
                cluster=self.cluster,
                group=group,
                kind=kind,
                namespace=reading.namespace,
                seen_at=self.now,
            )
        holder = self.holders[key]
        holder.recreated |= bool(reading.uid and holder.uid and reading.uid != holder.uid)
        holder.seen_at = max(holder.seen_at, self.now)
        if change.type == "DELETED":
            statuses = {}
        if newer := self.polled or version > holder.version:
            holder.version, holder.created = version, reading.created
            holder.uid = reading.uid or holder.uid
            for template in (
                self.histories[each].template for each in self.held[key] - statuses.keys()
            ):
                if template.holder_id == key and not template.gone:
                    template.gone = True
                    template.seen_at = self.now if self.polled else template.seen_at
        for each, status in statuses.items():
            self._describe(each, holder, reading, status, version)
            self._add_entries(self.histories[each], status, listed=change.type == "ADDED")
        return newer

    def _describe(
        self, key: int, holder: Holder, reading: Reading, status: Status, version: str
    ) -> None:
        if key not in self.histories:
            new = Template(id=key, cluster=self.cluster, origin=reading.origin, seen_at=self.now)
            self.histories[key] = History.of(new)
        template = self.histories[key].template
        if self.polled and template.gone:
            self.absences.append(
                Span(
                    cluster=self.cluster,
                    template=template,
                    kind=ABSENT,
                    start=template.seen_at,
                    end=self.now,
                )
            )
        template.seen_at = max(template.seen_at, self.now)
        if self.polled or version > template.version:
            self.held[holder.pk].add(key)
            template.holder_id, template.version = holder.pk, version
            template.gone = version != holder.version
            template.managed_cluster, template.policy = status.managed_cluster, status.policy
            template.name, template.kind, template.state = (
                status.template,
                status.kind,
                status.state,
            )
            template.severity, template.enforcing = status.severity, status.enforcing
            template.standards = "\n".join(status.standards)
            template.targets = "\n".join(status.targets)

    def _add_entries(self, history: History, status: Status, listed: bool) -> None:
        for index, (time, text) in enumerate(status.entries):
            said = self.texts.digest_of(text)
            if self.polled and history.template.origin != Origin.POLICY:
                # A watch shows every change; a list, only the last of them.
                history.sight(time, said, self.now, self.read_at if listed else None)
                continue
            time, gap = time or self.now, None
            if index == 0 and status.overflowed:
                gap = self.read_at if self.read_at < time else BEGINNING
            merge(history.arrived, (time, said), gap)

    def _version(self, reading: Reading) -> str:
        """The object's own signs of age come before the date of the file, which may be a guess."""
        created, newest = (
            to_micros(each or BEGINNING) for each in (reading.created, reading.newest)
        )
        signs = created, reading.generation, newest, reading.revision, to_micros(self.now)
        content = 0 if self.polled else abs(digest(reading))
        return "".join(f"{sign:016x}" for sign in (*signs, content))


def mark_gone(holders: QuerySet[Holder], last_seen: datetime) -> None:
    """These were deleted while nobody was watching."""
    Template.objects.filter(holder__in=holders, gone=False).update(gone=True, seen_at=last_seen)


def _group_and_kind(item: Object) -> tuple[str, str]:
    return text_at(item, "apiVersion").rpartition("/")[0], text_at(item, "kind")
