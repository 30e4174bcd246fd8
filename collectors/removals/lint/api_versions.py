"""These rules find an apiVersion that Kubernetes, OpenShift or an add-on takes away."""

from collections.abc import Iterator
from typing import NamedTuple

from collectors.formats.releases import InOpenShift, Minor, openshift_with
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, ManifestFinding
from collectors.removals.addons import AddonRemoval, removal_of
from collectors.removals.advice import advise
from collectors.removals.table import BY_KIND, Removal, removed_in

# OpenShift 3 served these kinds under a bare v1.
_KINDS_BY_GROUP = {
    "apps.openshift.io": "DeploymentConfig",
    "authorization.openshift.io": "ClusterRole ClusterRoleBinding Role RoleBinding "
    "RoleBindingRestriction",
    "build.openshift.io": "Build BuildConfig",
    "image.openshift.io": "Image ImageStream ImageStreamImport ImageStreamMapping ImageStreamTag",
    "network.openshift.io": "ClusterNetwork EgressNetworkPolicy HostSubnet NetNamespace",
    "oauth.openshift.io": "OAuthAccessToken OAuthClient OAuthClientAuthorization",
    "project.openshift.io": "Project ProjectRequest",
    "quota.openshift.io": "ClusterResourceQuota",
    "route.openshift.io": "Route",
    "security.openshift.io": "SecurityContextConstraints",
    "template.openshift.io": "Template",
    "user.openshift.io": "Group Identity User UserIdentityMapping",
}
_GROUP_OF = {kind: group for group, kinds in _KINDS_BY_GROUP.items() for kind in kinds.split()}
# Until OpenShift 4.11, which ships this release, `oc` added the group itself.
_GROUP_NEEDED_SINCE = Minor(1, 24)


class _Fault(NamedTuple):
    rule: str
    effect: Effect
    message: str
    fix: str


def check_api_version(manifest: Manifest, release: Minor) -> Iterator[ManifestFinding]:
    for rule in _by_platform, _by_addon, _groupless:
        if fault := rule(manifest, release):
            yield manifest.finding(("apiVersion",), *fault)
            return


def dates(removal: Removal, gone: Minor) -> str:
    openshift = openshift_with(removal.openshift_removed_in or gone)
    if removal.removed_in is None:
        return f"OpenShift {openshift}"
    return f"Kubernetes {removal.removed_in}" + (f" (OpenShift {openshift})" if openshift else "")


def _by_platform(manifest: Manifest, release: Minor) -> _Fault | None:
    if (removal := BY_KIND.get(manifest.type)) is None:
        return None
    what, openshift = f"{manifest.api_version} {manifest.kind}", isinstance(release, InOpenShift)
    gone = removed_in(removal.api, openshift=openshift)
    if gone and gone <= release:
        rule, effect = "removed-api", Effect.REMOVED
        message = f"{what} is removed in {dates(removal, gone)}."
    elif removal.deprecated_in and removal.deprecated_in <= release:
        rule, effect = "deprecated-api", Effect.RISKY
        goes = f", and goes in {dates(removal, gone)}" if gone else ""
        message = f"{what} is deprecated since Kubernetes {removal.deprecated_in}{goes}."
    else:
        return None
    fix = advise(removal.api, release, max(release, gone or release), openshift=openshift).text
    return _Fault(rule, effect, message, fix)


def _by_addon(manifest: Manifest, release: Minor) -> _Fault | None:
    """This only warns, as the add-on's version isn't known. What OpenShift ships is no add-on."""
    row = removal_of(*manifest.type)
    if row is None or (isinstance(release, InOpenShift) and manifest.type in BY_KIND):
        return None
    message = f"{row.component} {row.removed_in} removed {row.api_version} {row.kind}."
    return _Fault("addon-api", Effect.RISKY, message, _addon_advice(row))


def _addon_advice(first: AddonRemoval) -> str:
    """Name the successor that lasts, since a replacement may have been removed in its turn."""
    row = first
    while later := removal_of(row.replacement, row.replacement_kind):
        row = later
    if not row.replacement:
        return "Nothing replaces it."
    return (
        f"Use {row.replacement}{f' {row.replacement_kind}' * (row.replacement_kind != first.kind)}."
    )


def _groupless(manifest: Manifest, release: Minor) -> _Fault | None:
    if manifest.api_version != "v1" or manifest.kind not in _GROUP_OF:
        return None
    message = f"OpenShift 4 serves {manifest.kind} only under its API group."
    fix = f"Use {_GROUP_OF[manifest.kind]}/v1."
    if manifest.kind.endswith(("Role", "RoleBinding")):
        message = f"There is no {manifest.kind} under a bare v1."
        fix = f"Use rbac.authorization.k8s.io/v1, or else {_GROUP_OF[manifest.kind]}/v1."
    if isinstance(release, InOpenShift) and release < _GROUP_NEEDED_SINCE:
        message += " Only oc adds the group for you, and only before 4.11."
        return _Fault("groupless-api", Effect.RISKY, message, fix)
    return _Fault("groupless-api", Effect.REMOVED, message, fix)
