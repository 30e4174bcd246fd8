"""A target is the release that a person asks about, in the numbers in which they asked."""

from typing import NamedTuple

from collectors.formats.releases import (
    Minor,
    kubernetes_in,
    minor_of,
    openshift_with,
    parse_release,
)
from collectors.removals.table import KNOWN_UNTIL


class Target(NamedTuple):
    """`openshift` is set if the target was named by it, as 4.23 and 5.0 share one Kubernetes.

    `kubernetes` is None for an OpenShift release that is too new to know.
    """

    kubernetes: Minor | None
    openshift: Minor | None = None

    def __str__(self) -> str:
        return str(self.openshift or self.kubernetes)

    @property
    def reach(self) -> Minor:
        """Return the last Kubernetes minor whose removals count."""
        return self.kubernetes or KNOWN_UNTIL

    @property
    def in_openshift(self) -> Minor | None:
        return self.openshift or openshift_with(self.reach)

    @property
    def position(self) -> int:
        """Return a number above zero that puts targets in order, for the database to compare."""
        if self.kubernetes is None:
            among_equals = 4
        elif self.openshift is None:
            among_equals = 1
        else:
            among_equals = 2 if self.openshift == openshift_with(self.kubernetes) else 3
        return 4 * self.reach.minor + among_equals

    def name(self, *, openshift: bool) -> str:
        """Return the number that the operator of such a cluster would use."""
        return str((openshift and self.in_openshift) or self.kubernetes or self.openshift)


def parse_target(version: str) -> Target:
    """Read `1.26` or `4.13`. This raises `ValueError`, with advice, for any other text."""
    minor = minor_of(version)
    if minor and minor.major in (4, 5) and minor > Minor(4, 0):
        return Target(kubernetes_in(minor), minor)
    return Target(parse_release(version))
