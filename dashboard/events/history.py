"""This module tells whether a pattern is new or has stopped, from its first and last times."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from django.db.models import Max

from collectors.clusters.models import Cluster, Gap
from collectors.clusters.trust import trust_in
from collectors.events.models import Pattern, Sighting
from collectors.events.present import presents_of
from collectors.fields import from_micros, micros, to_micros
from dashboard.events.selection import Selection

NEW_FOR = timedelta(hours=24)
# A series that is still going is written only every 30 minutes.
QUIET_FOR = timedelta(minutes=35)


class History:
    """This holds the sightings of patterns on a selection's clusters, in microseconds."""

    def __init__(self, selection: Selection) -> None:
        self.clusters = {cluster.pk: cluster for cluster in selection.clusters_with_sources}
        self._presents = presents_of(selection.clusters)
        self._first: dict[int, tuple[int, int]] = {}
        self._last: dict[int, dict[int, int]] = defaultdict(dict)
        self._begins: dict[int, int] = {}
        sightings = Sighting.objects.filter(cluster__in=selection.cluster_ids)
        times = micros("first_seen"), micros("last_seen")
        rows = sightings.order_by("first_seen", "cluster").values_list("pattern", "cluster", *times)
        for pattern, cluster, first, last in rows:
            self._first.setdefault(pattern, (first, cluster))
            self._begins.setdefault(cluster, first)
            self._last[pattern][cluster] = last
        sighted = Pattern.objects.filter(pk__in=sightings.values("pattern"))
        self.patterns = [pattern for pattern in sighted if pattern.pk in self._first]
        gaps = Gap.objects.filter(cluster__in=selection.cluster_ids, source="events")
        self._gap_ends = dict(gaps.values_list("cluster").annotate(Max("end")))
        self._read_until = {pk: self._read_until_of(it) for pk, it in self.clusters.items()}

    def first_sighting(self, patterns: Iterable[Pattern]) -> tuple[datetime, Cluster]:
        time, cluster = min(self._first[pattern.pk] for pattern in patterns)
        return from_micros(time), self.clusters[cluster]

    def last_sightings(self, patterns: Iterable[Pattern]) -> dict[int, int]:
        """Return the time at which each cluster last showed any of these patterns."""
        last: dict[int, int] = {}
        for pattern in patterns:
            for cluster, time in self._last[pattern.pk].items():
                last[cluster] = max(time, last.get(cluster, 0))
        return last

    def is_new(self, first_seen: datetime, cluster: Cluster) -> bool:
        """Say whether a pattern began in the last day, and in the last quarter of the history."""
        present = self._presents[cluster.pk]
        watched = present - from_micros(self._begins[cluster.pk])
        return present - first_seen < min(NEW_FOR, watched / 4)

    def has_stopped(self, last_seen: Mapping[int, int], first_seen: datetime, total: int) -> bool:
        """Say whether each cluster was watched in silence for three of the usual intervals."""
        lasted = from_micros(max(last_seen.values())) - first_seen
        needed = max(QUIET_FOR, 3 * lasted / max(1, total - 1))
        return all(self._silence(cluster, time) > needed for cluster, time in last_seen.items())

    def _silence(self, cluster: int, last_seen: int) -> timedelta:
        if (read_until := self._read_until[cluster]) is None:
            return timedelta()
        gap_end = self._gap_ends.get(cluster)
        return read_until - from_micros(max(last_seen, to_micros(gap_end) if gap_end else 0))

    def _read_until_of(self, cluster: Cluster) -> datetime | None:
        if not trust_in(cluster, ["events"], whole_cluster=False).is_complete:
            return None
        if cluster.is_snapshot:
            return self._presents[cluster.pk]
        return cluster.statuses["events"].last_success
