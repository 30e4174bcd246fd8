"""This loads each cluster's `Evidence`, in a fixed number of queries for any number of clusters."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import msgspec
from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from collectors.clusters.models import Cluster, State
from collectors.clusters.trust import trust_in
from collectors.formats.releases import minor_of, openshift_with
from collectors.removals import models
from collectors.removals.apis import Api
from collectors.removals.models import Fact
from collectors.removals.parse.gates import open_gates
from collectors.removals.parse.hints import IN_OBJECTS, Trace
from collectors.removals.readiness.activity import Activity
from collectors.removals.readiness.evidence import HELM, Evidence, Waiver, WatchedSpan, Writers
from collectors.removals.spans import Span
from collectors.removals.usage import TrafficSource, moment_at
from collectors.storage.bulk import ids_in

Rows = list[list[Any]]

_decode_activities = msgspec.json.Decoder(list[Activity]).decode


class _Stored(NamedTuple):
    """One cluster's rows of each table."""

    callers: Rows
    watched: Rows
    facts: Rows
    deprecations: Rows
    waivers: Rows
    object_counts: Rows
    helm_releases: Rows


def evidence_of(clusters: Sequence[Cluster]) -> list[Evidence]:
    """Return the evidence in the order of the clusters, which must come from `with_sources`."""
    if not clusters:
        return []
    ids = ids_in({cluster.pk for cluster in clusters})

    def by_cluster(query: QuerySet[Any], *columns: str) -> dict[int, Rows]:
        grouped: dict[int, Rows] = defaultdict(list)
        for cluster, *row in query.filter(cluster__in=ids).values_list("cluster", *columns):
            grouped[cluster].append(row)
        return grouped

    in_window = Q(end__gte=timezone.now() - settings.LOOK_BACK) | Q(cluster__access="snapshot")
    hints = models.Written.objects.filter(trace__in=IN_OBJECTS).values("cluster", "api")
    tables = [
        by_cluster(models.Callers.objects.all(), "api", "activities"),
        by_cluster(models.Watched.objects.filter(in_window), "source", "start", "end", "api"),
        by_cluster(Fact.objects.all(), "name", "value"),
        by_cluster(models.Deprecation.objects.all(), "api", "removed_in", "advice"),
        by_cluster(
            models.Waiver.objects.filter(models.in_force(), finding="").order_by("-pk"),
            *Waiver._fields,
        ),
        by_cluster(hints.annotate(count=Count("object", distinct=True)), "api", "count"),
        by_cluster(models.Written.objects.filter(trace=Trace.HELM).distinct(), "api", "writer"),
    ]
    return [_evidence(it, _Stored(*(table[it.pk] for table in tables))) for it in clusters]


class _Activities(Mapping[Api, list[Activity]]):
    """These are decoded on demand, as a verdict needs only the APIs that its target removes."""

    def __init__(self, callers: Rows) -> None:
        self._encoded = {Api.named(api): encoded for api, encoded in callers}
        self._decode = cache(_decode_activities)

    def __getitem__(self, api: Api) -> list[Activity]:
        return self._decode(self._encoded[api])

    def __iter__(self) -> Iterator[Api]:
        return iter(self._encoded)

    def __len__(self) -> int:
        return len(self._encoded)


def _evidence(cluster: Cluster, stored: _Stored) -> Evidence:
    facts, trust = {row[0]: row[1] for row in stored.facts}, cache(partial(trust_in, cluster))
    version, openshift = cluster.api_minor, minor_of(cluster.openshift_version)
    discovery = facts.get(Fact.Name.DISCOVERY, {})
    is_current = discovery.get("minor") == str(version) and trust(("discovery",)).is_complete
    gates = facts.get(Fact.Name.ADMIN_GATES, {}), facts.get(Fact.Name.ADMIN_ACKS, {})
    # Only OpenShift has gates, so they apply even where just the Kubernetes version is known.
    gated = openshift or (version and openshift_with(version))
    undated, helm = facts.get(Fact.Name.UNDATED, {}), cluster.statuses.get(HELM)
    reads_helm = cluster.read_helm_releases
    return Evidence(
        now=cluster.now(),
        version=version,
        openshift=openshift,
        is_openshift=bool(openshift or discovery.get("openshift")),
        is_snapshot=cluster.is_snapshot,
        look_back=settings.LOOK_BACK,
        min_coverage=settings.MIN_COVERAGE,
        trust=trust,
        activities=_Activities(stored.callers),
        watches=[
            WatchedSpan(TrafficSource(source), Span(start, end), Api.named(api) if api else None)
            for source, start, end, api in stored.watched
        ],
        undated={Api.named(api): moment_at(seconds) for api, seconds in undated.items()},
        reported={Api.named(api): minor_of(release) for api, release, _ in stored.deprecations},
        crd_advice={Api.named(api): advice for api, _, advice in stored.deprecations if advice},
        writers=_writers(stored.object_counts, stored.helm_releases if reads_helm else []),
        reads_helm=reads_helm,
        awaits_helm=reads_helm and helm is not None and helm.state == State.NOT_INSTALLED,
        waivers=[
            Waiver(user, Api.named(api) if api else None, *rest)
            for user, api, *rest in stored.waivers
        ],
        served=set(map(Api.named, discovery["served"])) if is_current else None,
        preferred=set(map(Api.named, discovery["preferred"])) if is_current else None,
        not_upgradeable=facts.get(Fact.Name.NOT_UPGRADEABLE),
        gates=open_gates(*gates, gated) if gated and gates[0] else (),
    )


def _writers(object_counts: Rows, releases: Rows) -> dict[Api, Writers]:
    counts = {row[0]: row[1] for row in object_counts}
    return {
        Api.named(api): Writers(counts.get(api, 0), sorted(it for of, it in releases if of == api))
        for api in {*counts, *(api for api, _ in releases)}
    }
