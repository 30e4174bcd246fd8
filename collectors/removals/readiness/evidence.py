"""`Evidence` holds everything that the rules need to know about one cluster."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils.functional import cached_property

from collectors.clusters.trust import FILES, Trust
from collectors.formats.releases import Minor, kubernetes_in
from collectors.removals.advice import release_name
from collectors.removals.apis import Api
from collectors.removals.parse.gates import Gate
from collectors.removals.readiness.activity import Activity
from collectors.removals.spans import Span
from collectors.removals.table import removed_in
from collectors.removals.usage import TrafficSource, hour_of

# A verdict may rest on any of these, and on Helm releases where those are switched on.
SOURCES = (
    *("version", FILES, "apirequestcounts", "metrics", "discovery"),
    *("clusterversion", "admingates", "storedobjects", "crds"),
)
HELM = "helmreleases"


class WatchedSpan(NamedTuple):
    """A time during which a source saw the requests to every API, or to `api` alone."""

    source: TrafficSource
    span: Span
    api: Api | None = None


class Waiver(NamedTuple):
    """A waiver in force. It lets one user's calls pass, to `api` or, if that is None, to any."""

    user: str
    api: Api | None
    reason: str
    author: str
    expires_at: datetime


class Writers(NamedTuple):
    """The number of stored objects written with an API, and the Helm releases that use it."""

    objects: int = 0
    releases: Sequence[str] = ()


@dataclass(frozen=True)
class Evidence:
    now: datetime
    # This is the Kubernetes minor whose APIs are served, which may be an emulated one.
    version: Minor | None
    openshift: Minor | None = None
    is_openshift: bool = False
    is_snapshot: bool = False
    look_back: timedelta = timedelta(days=7)
    min_coverage: timedelta = timedelta(hours=20)
    # This is `trust_in` for the cluster. The rules take every doubt about a source from it.
    trust: Callable[[tuple[str, ...]], Trust] = lambda sources: Trust([])

    activities: Mapping[Api, Sequence[Activity]] = field(default_factory=dict)
    watches: Sequence[WatchedSpan] = ()
    # At these times, these APIs' counters already held calls of an unknown age.
    undated: Mapping[Api, datetime] = field(default_factory=dict)
    # The server calls these APIs deprecated, and may say which release removes each.
    reported: Mapping[Api, Minor | None] = field(default_factory=dict)
    crd_advice: Mapping[Api, str] = field(default_factory=dict)
    writers: Mapping[Api, Writers] = field(default_factory=dict)
    reads_helm: bool = False
    # This is true from when Helm releases are switched on until their next poll.
    awaits_helm: bool = False
    waivers: Sequence[Waiver] = ()

    # Of the table's APIs, discovery lists and prefers these. Both are None if it wasn't read.
    served: Collection[Api] | None = None
    preferred: Collection[Api] | None = None
    # This is why ClusterVersion says `Upgradeable=False`. It is None if that wasn't read.
    not_upgradeable: str | None = None
    gates: Sequence[Gate] = ()

    @property
    def is_blank(self) -> bool:
        """Return whether there is no evidence at all, apart from the version."""
        calls = self.activities, self.watches, self.undated, self.waivers
        apis = self.reported, self.writers, self.served, self.reads_helm
        return not any([*calls, *apis, self.gates]) and self.not_upgradeable is None

    @property
    def sources(self) -> tuple[str, ...]:
        return (*SOURCES, HELM) if self.reads_helm else SOURCES

    @cached_property
    def failing_sources(self) -> set[str]:
        return {doubt.source for doubt in self.trust(self.sources).doubts}

    @cached_property
    def window_start(self) -> datetime:
        """Return the time from which calls count.

        Any later file moves a snapshot's time, but shows nothing of the calls in an earlier one.
        So its window reaches back from its latest dump of counts or, with none, its latest log.
        An audit log can't stand in for a dump, as it may be that of only one API server.
        """
        if not self.is_snapshot:
            return self.now - self.look_back
        latest = self._latest_readings()
        latest_log = latest.pop(TrafficSource.AUDIT, self.now)
        return min(self.now, min(latest.values(), default=latest_log)) - self.look_back

    @property
    def window(self) -> timedelta:
        return self.now - self.window_start

    @cached_property
    def first_hour(self) -> int:
        return hour_of(self.window_start)

    @cached_property
    def next_release(self) -> Minor | None:
        if self.version is None:
            return None
        shipped = self.openshift and kubernetes_in(self.openshift.next)
        return max(shipped or self.version, self.version.next)

    @property
    def version_name(self) -> str:
        """Return the release that the cluster runs, or "" if that isn't known."""
        return str(self.openshift or (self.version and self.name(self.version)) or "")

    def removed_in(self, api: Api) -> Minor | None:
        return removed_in(api, openshift=self.is_openshift, reported=self.reported.get(api))

    def goes_by(self, api: Api, target: Minor) -> bool:
        """Say whether an upgrade to the target takes the API away."""
        gone = self.removed_in(api)
        return gone is not None and gone <= target and (self.version is None or gone > self.version)

    def waiver_for(self, user: str, api: Api | None) -> Waiver | None:
        """Return the newest waiver of this user's calls to the API or, for None, to all."""
        return next((it for it in self.waivers if it.user == user and it.api in (None, api)), None)

    def name(self, release: Minor) -> str:
        return release_name(release, openshift=self.is_openshift)

    def _latest_readings(self) -> dict[TrafficSource, datetime]:
        readings = [(watch.span.end, watch.source) for watch in self.watches]
        for activities in self.activities.values():
            readings += ((it.last_call, it.sources[0]) for it in activities if len(it.sources) == 1)
        return {source: time for time, source in sorted(readings)}
