"""Each cluster's `Evidence`, from a fixed number of queries however many clusters there are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from django.conf import settings
from django.db.models import Count, Model, Q
from django.db.models.expressions import RawSQL
from django.utils import timezone

from collectors.clusters.models import Cluster, Gap, State
from collectors.formats.releases import minor_of, openshift_with
from collectors.removals import models
from collectors.removals.apis import Api
from collectors.removals.models import Fact
from collectors.removals.parse.gates import open_gates
from collectors.removals.parse.hints import IN_OBJECTS, Trace
from collectors.removals.readiness.activity import Activity
from collectors.removals.readiness.coverage import FRESH_FOR
from collectors.removals.readiness.evidence import Evidence, Waiver, Watch, Writers
from collectors.removals.spans import Span
from collectors.removals.usage import TrafficSource, moment_at

Rows = list[list[Any]]

# The sources whose trouble can change a verdict.
_DECIDING = {"version", "discovery", "clusterversion", "helmreleases", *TrafficSource}
_activities = msgspec.json.Decoder(list[Activity]).decode


def evidence_of(clusters: Sequence[Cluster]) -> list[Evidence]:
    """The clusters come from `with_sources`."""
    if not clusters:
        return []
    # Django would check each of a fleet's IDs again for every query.
    ids = RawSQL(", ".join(["%s"] * len(clusters)), [it.pk for it in clusters])

    def rows(model: type[Model], *columns: str, **filters: object) -> Any:
        mine = model._default_manager.filter(cluster__in=ids, **filters)
        return mine.values_list("cluster", *columns)

    in_window = Q(end__gte=timezone.now() - settings.LOOK_BACK) | Q(cluster__access="snapshot")
    hints = rows(models.Written, "api", trace__in=IN_OBJECTS)
    tables = [
        _by_cluster(query)
        for query in (
            rows(models.Callers, "api", "activities"),
            rows(models.Watched, "source", "start", "end", "api").filter(in_window),
            rows(Fact, "name", "value"),
            rows(models.Deprecation, "api", "removed_in", "advice"),
            rows(models.Waiver, *Waiver._fields, expires_at__gt=timezone.now()).order_by("-pk"),
            hints.annotate(Count("object", distinct=True)),
            rows(models.Written, "api", "writer", trace=Trace.HELM).distinct(),
            rows(Gap, "reason", "end", source="files").order_by("end", "pk"),
        )
    ]
    return [_evidence(cluster, *(table[cluster.pk] for table in tables)) for cluster in clusters]


class _Activities(Mapping[Api, list[Activity]]):
    """Unpacked on demand: a verdict asks only after the APIs that its target removes."""

    def __init__(self, callers: Rows) -> None:
        self._packed = {Api.named(api): packed for api, packed in callers}

    def __getitem__(self, api: Api) -> list[Activity]:
        return _activities(self._packed[api])

    def __iter__(self) -> Iterator[Api]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)


def _by_cluster(rows: Iterable[Sequence[Any]]) -> dict[int, Rows]:
    grouped: dict[int, Rows] = defaultdict(list)
    for cluster, *row in rows:
        grouped[cluster].append(row)
    return grouped


def _evidence(cluster: Cluster, *tables: Rows) -> Evidence:
    callers, watched, fact_rows, deprecations, waivers, objects, releases, unread = tables
    facts, problems = {row[0]: row[1] for row in fact_rows}, _problems(cluster)
    if unread and cluster.is_snapshot:
        problems["files"] = unread[-1][0]
    elif unread and cluster.now() - unread[-1][1] <= FRESH_FOR:
        problems[TrafficSource.AUDIT] = unread[-1][0]  # one server's log may be what was lost
    version, openshift = cluster.minor, minor_of(cluster.openshift_version)
    discovery = facts.get(Fact.Name.DISCOVERY, {})
    is_current = discovery.get("minor") == str(version) and "discovery" not in problems
    not_upgradeable = facts.get(Fact.Name.NOT_UPGRADEABLE)
    gates = facts.get(Fact.Name.ADMIN_GATES, {}), facts.get(Fact.Name.ADMIN_ACKS, {})
    # Only OpenShift has gates, so they apply even where just the Kubernetes version is known.
    gated = openshift or (version and openshift_with(version))
    undated = facts.get(Fact.Name.UNDATED, {})
    return Evidence(
        now=cluster.now(),
        version=version,
        openshift=openshift,
        is_openshift=bool(openshift or discovery.get("openshift")),
        look_back=settings.LOOK_BACK,
        min_coverage=settings.MIN_COVERAGE,
        activities=_Activities(callers),
        watches=[
            Watch(TrafficSource(source), Span(start, end), Api.named(api) if api else None)
            for source, start, end, api in watched
        ],
        undated={Api.named(api): moment_at(seconds) for api, seconds in undated.items()},
        problems=problems,
        reported={Api.named(api): minor_of(release) for api, release, _ in deprecations},
        crd_advice={Api.named(api): advice for api, _, advice in deprecations if advice},
        writers=_writers(objects, releases if cluster.read_helm_releases else []),
        waivers=[
            Waiver(user, Api.named(api) if api else None, *rest) for user, api, *rest in waivers
        ],
        served=set(map(Api.named, discovery["served"])) if is_current else None,
        preferred=set(map(Api.named, discovery["preferred"])) if is_current else None,
        # An old objection still stands, but an old all-clear doesn't.
        not_upgradeable=(not_upgradeable or None)
        if "clusterversion" in problems
        else not_upgradeable,
        gates=open_gates(*gates, gated) if gated and gates[0] else (),
    )


def _problems(cluster: Cluster) -> dict[str, str]:
    problems = {}
    for source in (it for it in cluster.statuses.values() if it.name in _DECIDING):
        state = source.state
        if source.name == "helmreleases":
            if not cluster.read_helm_releases:
                continue
            state = State.PENDING if state == State.NOT_INSTALLED else state
        if state not in (State.OK, State.NOT_INSTALLED):
            cause = source.explanation if state != State.PENDING else "not polled yet"
            problems[source.name] = cause.rstrip(".")
    return problems


def _writers(objects: Rows, releases: Rows) -> dict[Api, Writers]:
    counts = {row[0]: row[1] for row in objects}
    return {
        Api.named(api): Writers(counts.get(api, 0), sorted(it for of, it in releases if of == api))
        for api in {*counts, *(api for api, _ in releases)}
    }
