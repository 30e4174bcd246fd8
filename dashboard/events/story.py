"""A story is one object's events, with those of the objects that it made, oldest first."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from collectors.clusters.models import Cluster
from collectors.events.cluster_scoped import CLUSTER_SCOPED
from collectors.events.models import Event
from collectors.fields import micros
from dashboard.events.axis import SECOND
from dashboard.events.owners import OWNER_KINDS, Ownership, Ref, Relative, stems
from dashboard.events.plan import Among, Condition, LookUp, WithoutIndex, among, events_where

# However a long name is cut, an owner and its descendants share this many characters of it.
_SHARED_START = 50


@dataclass(frozen=True)
class Story:
    events: QuerySet[Event]
    ancestors: list[Relative]
    descendants: list[Relative]

    @property
    def descendant_kinds(self) -> list[str]:
        return sorted({it.ref.kind for it in self.descendants}, key=lambda it: (it == "Pod", it))

    @property
    def matched_by_name(self) -> int:
        return sum(relative.by_name for relative in self.descendants)


def story_of(cluster: Cluster, namespace: str, subject: Ref) -> Story:
    place = [among("cluster_id", [cluster.pk])]
    if subject.kind not in CLUSTER_SCOPED:
        place.append(Condition(Q(namespace=namespace)))
    ownership = _ownership_around(subject, place)
    descendants = list(ownership.descendants(subject))
    names = defaultdict(list)
    for ref in [subject, *(relative.ref for relative in descendants)]:
        names[ref.kind].append(ref.name)
    family = [Q(Among("object", them), kind=kind) for kind, them in names.items()]
    lookups = [Q(LookUp("object", them), WithoutIndex(Q(kind=it))) for it, them in names.items()]
    events = events_where([*place, Condition(Q(*family, _connector=Q.OR), lookups)], sort=None)
    # Most reporters give whole seconds. Within one, the resourceVersions show what came first.
    in_order = events.order_by(micros("first_seen") / SECOND, "version", "first_seen", "pk")
    return Story(in_order, list(ownership.ancestors(subject)), descendants)


def _ownership_around(subject: Ref, place: list[Condition]) -> Ownership:
    """Read the events of every object whose name could make it a relative of this one."""
    if subject.kind not in [*OWNER_KINDS, "Pod"]:
        return Ownership([])
    start = subject.name[:_SHARED_START]
    lookups = [
        Q(object__gte=start, object__lt=f"{start}\U0010ffff"),
        Q(object__in=stems(subject.name)),
    ]
    nearby = events_where([*place, Condition(lookups[0] | lookups[1], lookups)], sort=None)
    rows = nearby.filter(WithoutIndex(Q(kind__in=OWNER_KINDS))).order_by("last_seen", "version")
    pods = nearby.filter(WithoutIndex(Q(kind="Pod"))).values_list("object", flat=True).distinct()
    said = rows.values_list("kind", "object", "message__body")
    return Ownership([*said, *(("Pod", name, "") for name in pods)])
