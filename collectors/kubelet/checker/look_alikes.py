"""This finds configs that would pass unchecked, as they are mistyped or oddly wrapped."""

import re
from collections.abc import Iterator
from typing import Any

from collectors.formats.decoding import dig
from collectors.kubelet.config.fields import KUBELET
from collectors.kubelet.config.openshift import INSIDE
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.suggestions import closest
from collectors.manifests.fields import FieldPath, search
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, ManifestFinding, Report
from collectors.manifests.wrappers.table import wrappers_of
from collectors.objects.kinds import MACHINE_CONFIGURATION

WRAPPED = f"{MACHINE_CONFIGURATION}/v1", "KubeletConfig"
PLAIN = "kubelet.config.k8s.io/v1beta1", "KubeletConfiguration"

# `ubelet` matches both `kubelet` and `Kubelet`.
_KEYWORDS = b"ubelet", b"NodeConfig"
_KIND_LINE = re.compile(
    r"""(?m)(?:^[ -]*|[{,]\s*)"?kind"?: *["']?(?:KubeletConfig(?:uration)?|NodeConfig)\b"""
)
_SETTINGS_KEYS = "kubelet", "kubeletConfig", "kubeletConfiguration", "kubeletExtraConfig"
# A name of one word, such as port, is just as likely to belong to something that calls a kubelet.
_KUBELET_ONLY_NAMES = {name for name in KUBELET if not name.islower()}


def check_look_alike(manifest: Manifest) -> Report:
    report = Report(list(_mistyped(manifest)))
    for path in _embedded_configs(manifest):
        reason = f"The kubelet config at {manifest.field_name(path)}: check it on its own."
        report.not_checked.append(manifest.not_checked("embedded-config", reason, path))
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


def _embedded_configs(manifest: Manifest) -> Iterator[FieldPath]:
    """Yield the paths of the kubelet configs that lie where no known wrapper keeps its objects."""
    known: set[FieldPath] = set(_unwrapped_fields(manifest))
    # kubectl keeps a copy of the whole object in this annotation.
    known.add(("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"))
    for path, value in search(manifest.body, _KEYWORDS, skip=known):
        if _is_config(path[-1], value) and not any(path[:end] in known for end in range(len(path))):
            known.add(path)
            yield path


def _unwrapped_fields(manifest: Manifest) -> Iterator[FieldPath]:
    for wrapper in wrappers_of(manifest):
        if wrapper.in_text is None:
            yield from (path for path, _ in wrapper.find(manifest.body, wrapper.path))
        else:
            yield from (path for path, _ in wrapper.texts_in(manifest.body))


def _is_config(key: str | int, value: Any) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, str) and bool(_KIND_LINE.search(value))
    has_settings = not _KUBELET_ONLY_NAMES.isdisjoint(value)
    if value.get("kind") == WRAPPED[1]:
        return "spec" in value
    return has_settings and (key in _SETTINGS_KEYS or value.get("kind") == PLAIN[1])
