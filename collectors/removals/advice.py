"""This module advises what to use in place of an API that is going."""

from collections.abc import Collection
from typing import NamedTuple

from collectors.formats.releases import Minor, openshift_with
from collectors.removals.apis import Api
from collectors.removals.table import REMOVALS, Successor, removed_in

# The job of each of these resources passes to something of another kind.
_OTHER_KINDS = {
    "podsecuritypolicies": "Use Pod Security Admission.",
    "endpoints": "Use EndpointSlice, in discovery.k8s.io/v1.",
    "deploymentconfigs": "Use Deployment, in apps/v1.",
    "componentstatuses": "Use the API server's /readyz.",
}


class Advice(NamedTuple):
    """`replacement` is an `apiVersion` that works today and at the target, if there is one."""

    replacement: str | None
    text: str


def release_name(release: Minor, *, openshift: bool) -> str:
    """Name a release in the numbers that the cluster's own operator uses."""
    return str((openshift and openshift_with(release)) or release)


def successors_today(
    api: Api, current: Minor, served: Collection[Api] | None, *, openshift: bool
) -> list[Successor]:
    """Return the successors that work now. `served` is from discovery, as a beta may be off."""
    return [
        successor
        for successor in (REMOVALS[api].successors if api in REMOVALS else ())
        if successor.since <= current
        and _lasts(successor, current, openshift)
        and (served is None or successor.api.is_stable or successor.api in served)
    ]


def advise(
    api: Api,
    current: Minor,
    target: Minor,
    served: Collection[Api] | None = None,
    *,
    openshift: bool = False,
) -> Advice:
    today = successors_today(api, current, served, openshift=openshift)
    if direct := [successor for successor in today if _lasts(successor, target, openshift)]:
        return Advice(direct[-1].api.api_version, f"Use {direct[-1].api.api_version}.")
    if api.resource in _OTHER_KINDS:
        return Advice(None, _OTHER_KINDS[api.resource])
    if api not in REMOVALS:
        return Advice(None, "Its maker's release notes say what replaces it.")
    lasting = [each for each in REMOVALS[api].successors if _lasts(each, target, openshift)]
    if not lasting:
        return Advice(None, "Nothing replaces it.")
    final = lasting[0]
    name, since = final.api.api_version, release_name(final.since, openshift=openshift)
    if final.since <= current:
        return Advice(None, f"Two steps: switch {name} on in the API server, then use it.")
    gone = removed_in(api, openshift=openshift)
    if gone is None or final.since < gone:
        return Advice(None, f"Two steps: upgrade to {since}, then use {name}.")
    if today:
        interim = today[-1].api.api_version
        return Advice(None, f"Two steps: use {interim} now, then {name} from {since}.")
    return Advice(None, f"Two steps: stop using it before the upgrade; use {name} from {since}.")


def _lasts(successor: Successor, release: Minor, openshift: bool) -> bool:
    gone = removed_in(successor.api, openshift=openshift)
    return gone is None or gone > release
