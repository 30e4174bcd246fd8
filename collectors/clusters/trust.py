"""This is the one rule for how far an answer about a cluster can be trusted.

Bad news stands on any evidence. Good news needs evidence that is complete.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from django.db.models import Case, F, When

from collectors.clusters.models import Cluster, IncompleteRead, Source, SourceStatus, State
from collectors.clusters.models.quiet import quiet_poll_in
from collectors.clusters.models.status import COLUMNS
from collectors.clusters.source_kinds import SOURCE_KINDS
from collectors.storage.bulk import ids_in

# Name this among an answer's sources if, on a live cluster, the answer also rests on uploads.
FILES = "files"
# A source's name with this in front stands for that source of the cluster's hub.
ON_HUB = "hub:"
# This source of a hub lists its managed clusters, with their versions.
HUB_CLUSTERS = "hubclusters"


class Level(IntEnum):
    """How good the evidence is, from best to worst."""

    COMPLETE = 0
    PARTIAL = 1
    STALE = 2
    MISSING = 3


class Doubt(NamedTuple):
    """One reason to distrust an answer. `brief` fits in a table's cell; `text` is a sentence."""

    level: Level
    brief: str
    text: str
    # This is empty if the doubt is about the whole cluster.
    source: str = ""
    last_read: datetime | None = None


NOT_CONNECTED = Doubt(Level.MISSING, "Not connected", "Not connected: only its hub is read.")
_PAUSED = Doubt(Level.STALE, "Paused", "Polling is paused.")
_UNAVAILABLE = Doubt(Level.STALE, "Not available", "Its hub doesn't say that it is available.")


@dataclass(frozen=True)
class Trust:
    """The doubts about an answer, worst first."""

    doubts: list[Doubt]
    # The next doubt ends by itself at this time. `Visit.stale_at` says when the next one begins.
    changes_at: datetime | None = None

    @classmethod
    def of_all(cls, trusts: Iterable["Trust"]) -> "Trust":
        """Return the trust in several answers taken together."""
        doubts = dict.fromkeys(doubt for trust in trusts for doubt in trust.doubts)
        return cls(sorted(doubts, key=lambda doubt: -doubt.level))

    @property
    def distinct_doubts(self) -> list[Doubt]:
        """Return one doubt for each cause, as one failure often strikes every source alike."""
        by_cause: dict[str, Doubt] = {}
        for doubt in self.doubts:
            by_cause.setdefault(doubt.text.removeprefix(doubt.brief) or doubt.text, doubt)
        return list(by_cause.values())

    @property
    def level(self) -> Level:
        return self.doubts[0].level if self.doubts else Level.COMPLETE

    @property
    def is_complete(self) -> bool:
        return not self.doubts

    @property
    def brief(self) -> str:
        return self.doubts[0].brief if self.doubts else ""


def trust_in(cluster: Cluster, sources: Collection[str], *, whole_cluster: bool = True) -> Trust:
    """Say how far an answer that rests on these sources can be trusted now.

    Pass `whole_cluster=False` for an answer about one object, which a limit to some namespaces
    doesn't weaken. For many clusters, call `with_sources` first.
    """
    own = [name for name in sources if not name.startswith(ON_HUB)]
    on_hub = [name.removeprefix(ON_HUB) for name in sources if name.startswith(ON_HUB)]
    if cluster.is_hub_only:
        return _trust_without_connection(cluster, own, on_hub)
    trust = _own_trust(cluster, own, whole_cluster)
    if not on_hub:
        return trust
    both = [trust, _trust_in_hub(cluster, on_hub)]
    changes_at = min(filter(None, (each.changes_at for each in both)), default=None)
    return Trust(Trust.of_all(both).doubts, changes_at)


def _trust_without_connection(cluster: Cluster, own: list[str], on_hub: list[str]) -> Trust:
    """Of the cluster's own sources, its hub stands in only for the version."""
    if set(own) - {"version"}:
        return Trust([NOT_CONNECTED])
    if own and (cluster.paused or not cluster.available):
        return Trust([_PAUSED if cluster.paused else _UNAVAILABLE])
    return _trust_in_hub(cluster, on_hub + [HUB_CLUSTERS] * bool(own))


def _trust_in_hub(cluster: Cluster, sources: list[str]) -> Trust:
    """The doubts leave out the hub's own messages, as the reader may not be allowed to see it."""
    if cluster.hub is None:
        return Trust([NOT_CONNECTED])
    trust = _own_trust(cluster.hub, sources, whole_cluster=False)
    doubts = [
        Doubt(it.level, f"Its hub: {it.brief}", f"Its hub: {it.brief}.", last_read=it.last_read)
        for it in trust.doubts
    ]
    return Trust(doubts, trust.changes_at)


def _own_trust(cluster: Cluster, sources: Collection[str], whole_cluster: bool) -> Trust:
    reads = list(_incomplete_reads(cluster, sources))
    doubts = [Doubt(Level.PARTIAL, "Read in part", read.reason, FILES) for read in reads]
    if cluster.is_snapshot:
        return Trust(doubts)
    statuses = [_status(cluster, name) for name in sources if name != FILES]
    statuses = [status for status in statuses if status.state != State.NOT_INSTALLED]
    if cluster.paused and statuses:
        doubts.append(_PAUSED)
    # An outage also strikes the sources that aren't installed. Those that were once read are named.
    named = {(it.state, it.explanation) for it in statuses if it.last_success}
    for status in statuses:
        is_stale_by_pause = cluster.paused and status.state == State.STALE
        is_repeat = not status.last_success and (status.state, status.explanation) in named
        if status.state != State.OK and not is_stale_by_pause and not is_repeat:
            doubts.append(_doubt_about(status))
    if whole_cluster and cluster.namespaces and any(it.kind.namespaced for it in statuses):
        text = f"Only these namespaces are read: {', '.join(cluster.namespaces)}."
        doubts.append(Doubt(Level.PARTIAL, "Only some namespaces are read", text))
    doubts.sort(key=lambda doubt: -doubt.level)
    return Trust(doubts, min((read.until for read in reads if read.until), default=None))


def with_sources(clusters: Iterable[Cluster], *names: str) -> list[Cluster]:
    """Load all that `trust_in` needs for these sources, or for all, in a few queries."""
    loaded = _load_sources(clusters, [name for name in names if not name.startswith(ON_HUB)])
    if hub_ids := {cluster.hub_id for cluster in loaded if cluster.hub_id}:
        hubs = {it.pk: it for it in _load_sources(Cluster.objects.filter(pk__in=hub_ids), [])}
        for cluster in loaded:
            cluster.hub = hubs.get(cluster.hub_id or 0)
    return loaded


def _load_sources(clusters: Iterable[Cluster], names: Collection[str]) -> list[Cluster]:
    by_id = {cluster.pk: cluster for cluster in clusters}
    wanted = [name for name in SOURCE_KINDS if not names or name in names]
    rows = Source.objects.filter(cluster__in=ids_in(by_id), name__in=wanted)
    # A cluster's notes of quiet polls are fetched with only one of its rows.
    once = Case(When(name__in=wanted[:1], then=F("cluster__visit__quiet")))
    loaded = list(rows.values_list("cluster", once, *COLUMNS))
    found = {(row[0], row[2]): row[2:] for row in loaded}
    notes = {row[0]: row[1] for row in loaded if row[1]}
    reads = defaultdict(list)
    for read in IncompleteRead.objects.filter(cluster__in=ids_in(by_id)).order_by("-pk"):
        reads[read.cluster_id].append(read)
    for pk, cluster in by_id.items():
        cluster.statuses = {
            name: SourceStatus.of(cluster, found[pk, name], quiet_poll_in(notes.get(pk), name))
            for name in wanted
            if (pk, name) in found
        }
        cluster.reads_in_part = reads[pk]
    return list(by_id.values())


def reasons_for_doubt(cluster: Cluster, reads: Iterable[IncompleteRead]) -> list[str]:
    """Return the reasons of those reads that still matter, each only once."""
    return list(dict.fromkeys(read.reason for read in _unresolved(cluster, reads)))


def _unresolved(cluster: Cluster, reads: Iterable[IncompleteRead]) -> list[IncompleteRead]:
    """Return the incomplete reads that still matter. On a snapshot, time doesn't end any."""
    now = cluster.now()
    return [it for it in reads if cluster.is_snapshot or it.until is None or it.until > now]


def _status(cluster: Cluster, name: str) -> SourceStatus:
    """A source that has no row yet, as just after an upgrade, has not been polled."""
    unpolled = (name, State.PENDING, "", False, None, None, None)
    return cluster.statuses.get(name) or SourceStatus.of(cluster, unpolled)


def _doubt_about(status: SourceStatus) -> Doubt:
    brief = f"{status.kind.title}: {status.state.label}"
    level = Level.STALE if status.last_success else Level.MISSING
    text = f"{brief}. {status.explanation}".strip()
    return Doubt(level, brief, text, status.name, status.last_success)


def _incomplete_reads(cluster: Cluster, sources: Collection[str]) -> Iterator[IncompleteRead]:
    if cluster.is_snapshot or FILES in sources:
        for read in _unresolved(cluster, cluster.reads_in_part):
            if not read.sources or set(read.sources) & set(sources):
                yield read
