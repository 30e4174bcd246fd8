"""A route is the series of hops from the release that a cluster runs to the one that is wanted."""

from dataclasses import dataclass
from typing import NamedTuple

from collectors.formats.releases import (
    OPENSHIFT_RELEASES,
    Minor,
    kubernetes_in,
    openshift_with,
    patch_of,
)
from collectors.removals.readiness.rules import LAST_OPENSHIFT_4, OPENSHIFT_5
from collectors.removals.table import KNOWN_UNTIL
from collectors.removals.target import Target, parse_target

_PATCHES = 10_000
# Each OpenShift after 5.0 has one `Target.position`, and takes this many of its patches' numbers.
_PATCHES_AFTER_5_0 = 500
# A route lists at most this many releases that the tables don't know.
_MOST_UNKNOWN_HOPS = 10


class Destination(NamedTuple):
    """A destination is a target that may also name a patch."""

    target: Target
    patch: int | None = None

    def __str__(self) -> str:
        return str(self.target) if self.patch is None else f"{self.target}.{self.patch}"

    @property
    def position(self) -> int:
        """Return a number above zero that puts destinations in order, for the database."""
        openshift, within = self.target.openshift, self.patch or 0
        if openshift and openshift > OPENSHIFT_5.next:
            within = min(within + (openshift.minor - 1) * _PATCHES_AFTER_5_0, _PATCHES - 1)
        return min(self.target.position, _PATCHES) * _PATCHES + within


def parse_destination(version: str) -> Destination:
    """Read `1.34`, `4.18` or `4.16.32`. This raises `ValueError`, with advice, for other text."""
    return Destination(parse_target(version), patch_of(version))


class Release(NamedTuple):
    """`kubernetes` is None if it isn't known, and `openshift` also on any other distribution."""

    kubernetes: Minor | None
    openshift: Minor | None = None
    patch: int | None = None

    def __str__(self) -> str:
        if not self.number:
            return "the next release"
        return str(self.number) if self.patch is None else f"{self.number}.{self.patch}"

    @property
    def number(self) -> Minor | None:
        """Return the minor in the cluster's own numbers."""
        return self.openshift or self.kubernetes

    @property
    def is_eus(self) -> bool:
        """Say whether it is an even OpenShift 4, from which workers may skip the next release."""
        return bool(self.openshift and self.openshift.major == 4 and self.openshift.minor % 2 == 0)


@dataclass(frozen=True)
class Route:
    """There are no hops if the cluster already runs the destination, or a later release."""

    running: Release
    destination: Release
    hops: list[Release]

    @property
    def is_patch(self) -> bool:
        return bool(self.running.number) and self.running.number == self.destination.number

    @property
    def is_past(self) -> bool:
        if self.hops:
            return False
        wanted = self.destination.patch
        return not self.is_patch or (wanted is not None and wanted != self.running.patch)

    @property
    def target(self) -> Target | None:
        """Return the destination as the removals subject names it."""
        return Target(*self.destination[:2]) if self.destination.number else None

    @property
    def legs(self) -> list[list[Release]]:
        """Return the hops in groups, where the two from one EUS release to the next are one."""
        legs, start, left = [], self.running, self.hops
        while left:
            size = 2 if start.is_eus and len(left) > 1 and left[1].is_eus else 1
            legs.append(left[:size])
            start, left = left[size - 1], left[size:]
        return legs

    def reaching(self, release: Minor) -> Release | None:
        """Return the first minor hop that is to this Kubernetes or OpenShift, or to a later one."""
        for hop in [] if self.is_patch else self.hops:
            number = hop.kubernetes if release.is_kubernetes else hop.openshift
            if number is None and self.running.openshift and not release.is_kubernetes:
                number = OPENSHIFT_5.next  # A Kubernetes past the tables is in 5.1 at the earliest.
            if hop.number and (number is None or number >= release):
                return hop if number or release.is_kubernetes else None
        return None

    def crossing(self, release: Minor) -> Release | None:
        """Return the same hop, but only if the cluster doesn't run that release already."""
        running = self.running.kubernetes if release.is_kubernetes else self.running.openshift
        return None if running and running >= release else self.reaching(release)


def route_to(wanted: Destination | None, running: Release) -> Route:
    """With no destination, this is the route to the cluster's next minor release."""
    end = _in_own_numbers(wanted, running) if wanted else _next_release(running)
    if not running.number:
        return Route(running, end, [end])
    if end.number == running.number:
        is_later = end.patch is not None and (running.patch is None or end.patch > running.patch)
        return Route(running, end, [end] if is_later else [])
    if _order(end, running) < _order(running, running):
        return Route(running, end, [])
    return Route(running, end, [*_between(running, end), end])


def later_releases(running: Release) -> list[Release]:
    """Return the next few minor releases, to offer as targets."""
    if not running.number:
        return []
    last = Release(None, OPENSHIFT_5.next) if running.openshift else Release(KNOWN_UNTIL.next)
    fours = _between(running, last._replace(openshift=None)) if running.openshift else []
    return sorted({*fours, *_between(running, last)}, key=lambda it: _order(it, running))[:6]


def _next_release(running: Release) -> Release:
    if openshift := running.openshift:
        following = OPENSHIFT_5.next if openshift == LAST_OPENSHIFT_4 else openshift.next
        return Release(kubernetes_in(following), following)
    return Release(running.kubernetes and running.kubernetes.next)


def _in_own_numbers(wanted: Destination, running: Release) -> Release:
    """A patch is dropped if it is in the other product's numbers, where it means nothing."""
    (kubernetes, openshift), patch = wanted
    if running.openshift and kubernetes and not openshift:
        is_same = kubernetes == running.kubernetes
        return Release(kubernetes, running.openshift if is_same else openshift_with(kubernetes))
    if running.number and not running.openshift and kubernetes and openshift:
        return Release(kubernetes)
    return Release(kubernetes, openshift, patch)


def _order(release: Release, running: Release) -> tuple[Minor, Minor]:
    """A release whose Kubernetes isn't known comes after all that are."""
    openshift = release.openshift if running.openshift else None
    return release.kubernetes or KNOWN_UNTIL.next, openshift or Minor(0, 0)


def _between(running: Release, end: Release) -> list[Release]:
    if running.openshift:
        # 4.23 and 5.0 both follow 4.22, and no route has both.
        is_to_5 = end.openshift and end.openshift >= OPENSHIFT_5
        is_via_5 = is_to_5 and running.openshift != LAST_OPENSHIFT_4
        skipped = LAST_OPENSHIFT_4 if is_via_5 else OPENSHIFT_5
        known = [Release(kubernetes_in(it), it) for it in OPENSHIFT_RELEASES if it != skipped]
        known += [Release(None, it) for it in _minors_up_to(end.openshift, OPENSHIFT_5.next)]
    else:
        known = [Release(Minor(1, minor)) for minor in range(KNOWN_UNTIL.minor + 2)]
        known += map(Release, _minors_up_to(end.kubernetes, KNOWN_UNTIL.next.next))
    low, high = _order(running, running), _order(end, running)
    return [release for release in known if low < _order(release, running) < high]


def _minors_up_to(end: Minor | None, first: Minor) -> list[Minor]:
    if not end or end.major != first.major or end.minor - first.minor > _MOST_UNKNOWN_HOPS:
        return []
    return [Minor(first.major, minor) for minor in range(first.minor, end.minor)]
