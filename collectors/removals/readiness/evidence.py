"""Everything that is known about one cluster, as the rules need it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils.functional import cached_property

from collectors.formats.releases import Minor, kubernetes_in
from collectors.removals.advice import release_name
from collectors.removals.apis import Api
from collectors.removals.parse.gates import Gate
from collectors.removals.readiness.activity import Activity
from collectors.removals.spans import Span
from collectors.removals.table import removed_in
from collectors.removals.usage import TrafficSource, hour_of


class Watch(NamedTuple):
    """A time during which a source saw requests: to every API, or to `api` alone."""

    source: TrafficSource
    span: Span
    api: Api | None = None


class Waiver(NamedTuple):
    """Lets one user's calls pass: to `api`, or to any."""

    user: str
    api: Api | None
    reason: str
    author: str
    expires_at: datetime


class Writers(NamedTuple):
    """How many stored objects were written with an API, and the Helm releases that use it."""

    objects: int = 0
    releases: Sequence[str] = ()


@dataclass(frozen=True)
class Evidence:
    now: datetime
    version: Minor | None
    openshift: Minor | None = None
    is_openshift: bool = False
    look_back: timedelta = timedelta(days=7)
    min_coverage: timedelta = timedelta(hours=20)

    activities: Mapping[Api, Sequence[Activity]] = field(default_factory=dict)
    watches: Sequence[Watch] = ()
    # APIs whose counters already stood above zero, for who knows how long, at that time.
    undated: Mapping[Api, datetime] = field(default_factory=dict)
    # Polled sources that are failing or stale, each with the cause.
    problems: Mapping[str, str] = field(default_factory=dict)
    # APIs that the server calls deprecated, with the release that it says removes them.
    reported: Mapping[Api, Minor | None] = field(default_factory=dict)
    crd_advice: Mapping[Api, str] = field(default_factory=dict)
    writers: Mapping[Api, Writers] = field(default_factory=dict)
    waivers: Sequence[Waiver] = ()

    # The tabled APIs that discovery lists, and those it prefers. None if it wasn't read.
    served: Collection[Api] | None = None
    preferred: Collection[Api] | None = None
    # Why ClusterVersion says `Upgradeable=False`. Empty if it doesn't; None if it wasn't read.
    not_upgradeable: str | None = None
    gates: Sequence[Gate] = ()

    @cached_property
    def window_start(self) -> datetime:
        return self.now - self.look_back

    @cached_property
    def first_hour(self) -> int:
        return hour_of(self.window_start)

    @cached_property
    def next_release(self) -> Minor | None:
        if self.version is None:
            return None
        shipped = self.openshift and kubernetes_in(self.openshift.next)
        return max(shipped or self.version, self.version.next)

    def removed_in(self, api: Api) -> Minor | None:
        return removed_in(api, openshift=self.is_openshift, reported=self.reported.get(api))

    def goes_by(self, api: Api, target: Minor) -> bool:
        """Whether an upgrade to the target takes the API away."""
        gone = self.removed_in(api)
        return gone is not None and gone <= target and (self.version is None or gone > self.version)

    def name(self, release: Minor) -> str:
        return release_name(release, openshift=self.is_openshift)
