"""This check of `lint` finds manifests that use a removed or deprecated API."""

from collections.abc import Sequence

from collectors.formats.releases import InOpenShift, Minor, openshift_with
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, ManifestFinding, Report
from collectors.removals.advice import advise
from collectors.removals.table import BY_KIND, KNOWN_UNTIL, Removal, removed_in


def check_apis(manifests: Sequence[Manifest], release: Minor | None) -> Report:
    release = release or KNOWN_UNTIL
    report = Report()
    for manifest in manifests:
        removal = BY_KIND.get((manifest.api_version, manifest.kind))
        if removal and (finding := _finding(manifest, removal, release)):
            report.findings.append(finding)
    if manifests and release > KNOWN_UNTIL:
        reason = f"removals after Kubernetes {KNOWN_UNTIL} are only plans; more may come"
        report.not_checked.append(manifests[0].not_checked("removed-api", reason))
    return report


def _finding(manifest: Manifest, removal: Removal, release: Minor) -> ManifestFinding | None:
    what, openshift = f"{manifest.api_version} {manifest.kind}", isinstance(release, InOpenShift)
    gone = removed_in(removal.api, openshift=openshift)
    if gone and gone <= release:
        rule, effect = "removed-api", Effect.REMOVED
        message = f"{what} is removed in {_dates(removal, gone)}."
    elif removal.deprecated_in and removal.deprecated_in <= release:
        rule, effect = "deprecated-api", Effect.RISKY
        goes = f", and goes in {_dates(removal, gone)}" if gone else ""
        message = f"{what} is deprecated since Kubernetes {removal.deprecated_in}{goes}."
    else:
        return None
    fix = advise(removal.api, release, max(release, gone or release), openshift=openshift).text
    return manifest.finding(("apiVersion",), rule, effect, message, fix)


def _dates(removal: Removal, gone: Minor) -> str:
    openshift = openshift_with(removal.openshift_removed_in or gone)
    if removal.removed_in is None:
        return f"OpenShift {openshift}"
    return f"Kubernetes {removal.removed_in}" + (f" (OpenShift {openshift})" if openshift else "")
