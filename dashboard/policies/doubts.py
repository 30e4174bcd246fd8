"""This module applies trust to templates. A violation stands, but compliance needs evidence."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Self

from django.db.models import Case, Expression, F, Q, QuerySet, Value, When
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.clusters.trust import Level, with_sources
from collectors.findings.answers import PAGE_SECONDS, bring_up_to_date
from collectors.findings.models import Assessment
from collectors.findings.validity import current, valid_at
from collectors.policies.blind_spots import unread_since
from collectors.policies.models import Template
from collectors.policies.records import SOURCE_OF, Origin
from collectors.policies.states import State
from collectors.storage.bulk import ids_in
from collectors.subjects.registry import subjects


class Doubts:
    """This records, by cluster and origin, which objects can't be trusted and since when."""

    def __init__(self, clusters: Iterable[Cluster], unjudged: Collection[int] = ()) -> None:
        """The `unjudged` clusters have outdated rollups, so none of their objects is trusted."""
        self.clusters = {it.pk: it for it in with_sources(clusters, *subjects["policies"].sources)}
        self.has_unjudged = bool(unjudged)
        self.unread: dict[tuple[int, str], datetime] = {}
        for pk, cluster in self.clusters.items():
            for origin in SOURCE_OF:
                if since := unread_since(cluster, origin) or (pk in unjudged and cluster.now()):
                    self.unread[pk, origin] = since

    @classmethod
    def among(cls, clusters: QuerySet[Cluster]) -> Self:
        """Judge what is outdated, then load only the clusters that aren't known to be trusted."""
        unjudged: Collection[int] = ()
        chosen = [subjects["policies"]]
        if bring_up_to_date(clusters, "policies", seconds=PAGE_SECONDS):
            judged = Assessment.objects.filter(current(chosen)).values("cluster")
            unjudged = set(clusters.exclude(pk__in=judged).values_list("pk", flat=True))
        valid = Assessment.objects.filter(valid_at(timezone.now(), chosen))
        trusted = valid.filter(trust_level=Level.COMPLETE).values("cluster")
        return cls(clusters.exclude(pk__in=trusted).order_by(), unjudged)

    def untrusted(self, templates: QuerySet[Template]) -> QuerySet[Template]:
        """Return those of the templates that can't be trusted."""
        # Usually few clusters are in doubt, and SQLite starts from the list that comes first.
        doubted = ids_in({pk for pk, _ in self.unread}, by_index=True)
        return Template.objects.filter(cluster__in=doubted).filter(self._is_untrusted) & templates

    @property
    def _is_untrusted(self) -> Q:
        clusters = defaultdict(list)
        for pk, origin in self.unread:
            clusters[Origin(origin)].append(pk)
        each = (Q(origin=origin, cluster__in=ids_in(ids)) for origin, ids in clusters.items())
        return Q(Q(pk__in=[]), *each, _connector=Q.OR)

    @property
    def state(self) -> Expression:
        """Return a template's state as it may be shown."""
        unheard = Q(gone=True) | Q(unavailable_since__isnull=False)
        unknown = unheard | (Q(state=State.COMPLIANT) & self._is_untrusted)
        return Case(When(unknown, then=Value(State.UNKNOWN.value)), default=F("state"))
