"""This checker finds what a release takes away from a manifest: its API, or some of its fields."""

from collections.abc import Sequence

from collectors.formats.decoding import Object
from collectors.formats.releases import Minor
from collectors.manifests.checkers import Checker
from collectors.manifests.fields import from_fields
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import NotChecked, Report
from collectors.removals import addons
from collectors.removals.apis import Api
from collectors.removals.lint.api_versions import check_api_version
from collectors.removals.lint.changed_fields import check_fields, fields_to_store
from collectors.removals.lint.references import check_references, references_to_store
from collectors.removals.table import GROUPS, KNOWN_UNTIL

RULES = {
    "removed-api": "The release no longer serves this version of the kind.",
    "deprecated-api": "This version of the kind is deprecated, and a later release may remove it.",
    "addon-api": "A release of the add-on that defines this kind no longer serves this version.",
    "groupless-api": "An OpenShift kind is under a bare v1, which OpenShift 4 doesn't serve.",
    "removed-reference": "A reference names an API group that no longer has the kind.",
    "old-field": "The apiVersion was updated, but this field or value belongs to the old version.",
    "missing-field": "The apiVersion was updated, but a field that it requires is missing.",
}
_GROUPS = GROUPS | addons.GROUPS


def check_apis(manifests: Sequence[Manifest], release: Minor | None) -> Report:
    release, report = release or KNOWN_UNTIL, Report()
    for manifest in manifests:
        report.findings += check_api_version(manifest, release)
        report.extend(check_references(manifest, release))
        report.extend(check_fields(manifest))
    if manifests and release > KNOWN_UNTIL:
        reason = f"removals after Kubernetes {KNOWN_UNTIL} are only plans; more may come"
        report.not_checked.append(NotChecked("", "every object", "removed-api", reason))
    return report


def cut_down(manifest: Manifest) -> Object | None:
    """Keep the fields that show a fault, or else only the type if a release may remove it."""
    if fields := fields_to_store(manifest) | references_to_store(manifest):
        return dict(from_fields(fields))
    # A later table may list any alpha or beta version of a known group.
    may_go = manifest.group in _GROUPS and not Api.of("", manifest.api_version).is_stable
    return {} if may_go or any(check_api_version(manifest, KNOWN_UNTIL)) else None


CHECKER = Checker(check=check_apis, rules=RULES, cut_down=cut_down)
