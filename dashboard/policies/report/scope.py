"""A scope turns the report's parameters into its period, its clusters and its templates."""

from collections import defaultdict
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.db.models import Q
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.fields import to_micros
from collectors.findings.answers import bring_up_to_date
from collectors.policies.blind_spots import unread_since
from collectors.policies.models import Pruning, Template
from collectors.policies.records import BEGINNING
from collectors.policies.window import Window
from collectors.storage.bulk import ids_in
from collectors.subjects.registry import subjects
from dashboard.policies.report.params import PERIODS, ReportParams
from dashboard.web.params import BadParameters


class Scope:
    """A chosen cluster brings the replicas that its hub holds for it, if the user sees that hub."""

    def __init__(self, user: Any, params: ReportParams) -> None:
        self.params, self.now = params, timezone.now()
        self.chosen = list(params.clusters(user))
        self.since, self.until = self._period()
        self.window = Window(since=self.since, until=self.until)
        self.bounds = to_micros(self.since), to_micros(self.until)
        # Trust is worked out once for each cluster and origin, so the whole report agrees on it.
        self.unread_since = cache(unread_since)
        ids = {cluster.pk for cluster in self.chosen}
        names_on: defaultdict[int, list[str]] = defaultdict(list)
        for cluster in self.chosen:
            if cluster.hub_id and cluster.hub_id not in ids:
                names_on[cluster.hub_id].append(cluster.managed_name)
        hubs = list(Cluster.objects.visible_to(user).filter(pk__in=ids_in(names_on)))
        loaded = with_sources([*self.chosen, *hubs], *subjects["policies"].sources)
        # These are all the clusters that the templates may have been read from.
        self.clusters = {cluster.pk: cluster for cluster in loaded}
        every = ids_in(self.clusters)
        bring_up_to_date(Cluster.objects.filter(pk__in=every), "policies")
        self._pruned = dict(Pruning.objects.filter(cluster__in=every).values_list("pk", "until"))

        on_hubs = (Q(cluster=hub, managed_cluster__in=names_on[hub.pk]) for hub in hubs)
        held = Q(Q(cluster__in=ids_in(ids)), *on_hubs, _connector=Q.OR)
        self.everything = Template.objects.filter(held).exclude(duplicate_of__in=every)
        in_period = self.everything.exclude(gone=True, seen_at__lt=self.since)
        self.of_any_class = params.narrow(in_period)
        self.templates = params.classified(self.of_any_class)

    def kept_since(self, cluster: Cluster) -> datetime:
        """Return the time before which retention has deleted the history, or is about to."""
        if cluster.is_snapshot:
            return self._pruned.get(cluster.pk, BEGINNING)
        cutoff = self.now - timedelta(days=cluster.retention_days)
        return max(cutoff, self._pruned.get(cluster.pk, cutoff))

    def _period(self) -> tuple[datetime, datetime]:
        """The period never reaches into the future, as that would count as unknown time."""
        given = self.params
        until = max(BEGINNING, min(given.until or self._present(), self.now))
        since = max(BEGINNING, given.since or until - PERIODS[given.range])
        if given.since and not given.until and until <= since:
            until = self.now
        if since >= self.now:
            raise BadParameters(since="This is in the future.")
        if since >= until:
            raise BadParameters(until="The period must end after it starts.")
        return since, until

    def _present(self) -> datetime:
        captures = [it.captured_at if it.is_snapshot else None for it in self.chosen]
        return max((time or self.now for time in captures), default=self.now)
