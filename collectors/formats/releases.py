"""This module reads Kubernetes and OpenShift version numbers, and maps each to the other."""

import re
from functools import lru_cache
from typing import NamedTuple

_VERSION = re.compile(r"v?(\d{1,3})\.(\d{1,5})(?:[.+-].*)?", re.ASCII)


class Minor(NamedTuple):
    """A minor release. Its parts are compared as integers, so 1.9 comes before 1.10."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"

    @property
    def is_kubernetes(self) -> bool:
        return self.major == 1

    @property
    def next(self) -> "Minor":
        return Minor(self.major, self.minor + 1)


class InOpenShift(Minor):
    """A Kubernetes minor that was named by the OpenShift release that ships it."""


# OpenShift skipped Kubernetes 1.15, and 4.23 and 5.0 both ship 1.36.
_KUBERNETES_IN = {
    Minor(4, 1): Minor(1, 13),
    Minor(4, 2): Minor(1, 14),
    **{Minor(4, minor): Minor(1, minor + 13) for minor in range(3, 24)},
    Minor(5, 0): Minor(1, 36),
}


OPENSHIFT_RELEASES = tuple(_KUBERNETES_IN)


def patch_of(version: str) -> int | None:
    """Return the 32 of `4.16.32` or `v1.29.32-gke.1`, or None if there is no third number."""
    match = re.match(r"v?\d+\.\d+\.(\d{1,4})(?!\d)", version.strip(), re.ASCII)
    return int(match[1]) if match else None


def minor_of(version: str) -> Minor | None:
    """Return the minor of `1.26`, `v1.27.3-eks-a5565ad` or `4.9.0-0.nightly`, or else None."""
    match = _VERSION.fullmatch(version.strip())
    return Minor(int(match[1]), int(match[2])) if match else None


def kubernetes_in(openshift: Minor) -> Minor | None:
    return _KUBERNETES_IN.get(openshift)


def openshifts_with(kubernetes: Minor) -> list[Minor]:
    """Return the OpenShift releases that ship this Kubernetes, oldest first."""
    return [ours for ours, theirs in _KUBERNETES_IN.items() if theirs == kubernetes]


@lru_cache(maxsize=256)
def openshift_with(kubernetes: Minor) -> Minor | None:
    """Return the earliest OpenShift release that ships this Kubernetes."""
    return next(iter(openshifts_with(kubernetes)), None)


def parse_release(version: str) -> Minor:
    """Return the Kubernetes minor that a person means by `1.26` or `4.13`."""
    minor = minor_of(version)
    if minor is None or minor.major not in (1, 4, 5):
        raise ValueError(
            f"{version!r} is not a version. Write Kubernetes as 1.26, or OpenShift as 4.13."
        )
    kubernetes = minor if minor.is_kubernetes else kubernetes_in(minor)
    if kubernetes is None:
        raise ValueError(
            f"It isn't known which Kubernetes OpenShift {minor} ships. "
            "Give the Kubernetes version instead."
        )
    return kubernetes if minor.is_kubernetes else InOpenShift(*kubernetes)
