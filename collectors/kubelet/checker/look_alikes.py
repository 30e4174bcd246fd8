"""This finds configs that would pass unchecked, as their kind is mistyped or they are embedded."""

from collections.abc import Iterator
from typing import Any

from collectors.formats.decoding import dig
from collectors.kubelet.config.openshift import INSIDE
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.suggestions import closest
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, ManifestFinding, Report
from collectors.objects.kinds import MACHINE_CONFIGURATION

WRAPPED = f"{MACHINE_CONFIGURATION}/v1", "KubeletConfig"
PLAIN = "kubelet.config.k8s.io/v1beta1", "KubeletConfiguration"


def check_look_alike(manifest: Manifest) -> Report:
    report = Report(list(_mistyped(manifest)))
    if _embeds_config(manifest.body):
        reason = f"A KubeletConfig inside this {manifest.kind}: check it on its own."
        report.not_checked.append(manifest.not_checked("embedded-config", reason))
    return report


def _mistyped(manifest: Manifest) -> Iterator[ManifestFinding]:
    versions = {kind: api_version for api_version, kind in (WRAPPED, PLAIN)}
    groups = [version.partition("/")[0] for version in versions.values()]
    group = manifest.api_version.partition("/")[0]
    if group in groups:
        resembles = closest(manifest.kind, versions) or dig(manifest.body, *INSIDE)
    else:
        resembles = manifest.kind in versions
    found = f"{manifest.kind} in {as_json(manifest.api_version)}"
    if resembles and closest(group, groups):
        api_version, kind = WRAPPED if "spec" in manifest.body else PLAIN
        path = ("apiVersion",) if manifest.kind == kind else ("kind",)
        fix = f"Write apiVersion: {api_version} and kind: {kind}."
        yield manifest.finding(path, "wrong-api", Effect.REFUSED, f"There is no {found}.", fix)
    elif resembles:
        message = f"{found} belongs to another API group, so it wasn't checked."
        fix = f"If you meant the kubelet's, write {versions[manifest.kind]}."
        yield manifest.finding(("apiVersion",), "other-api-group", Effect.IGNORED, message, fix)


def _embeds_config(value: Any) -> bool:
    """Say whether a KubeletConfig lies inside the value, as in a Policy or a Template."""
    children = value.values() if isinstance(value, dict) else value
    return isinstance(value, dict | list) and any(
        (isinstance(child, dict) and child.get("kind") == WRAPPED[1] and "spec" in child)
        or _embeds_config(child)
        for child in children
    )
