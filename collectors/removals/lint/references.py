"""This rule finds a reference to an API group that no longer has the kind.

A controller looks the kind up by its group, so an old version of a group that lives on still works.
"""

from collections.abc import Iterator

from collectors.formats.decoding import Object, text_at
from collectors.formats.releases import InOpenShift, Minor
from collectors.manifests.fields import FieldPath, find
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, Report
from collectors.manifests.templating import TEMPLATED, filled_in
from collectors.removals.advice import advise
from collectors.removals.lint.api_versions import dates
from collectors.removals.table import BY_KIND, Removal, removed_in

REFERENCES = {
    ("autoscaling", "HorizontalPodAutoscaler"): [
        "spec.scaleTargetRef",
        "spec.metrics[].object.describedObject",
    ],
    ("autoscaling.k8s.io", "VerticalPodAutoscaler"): ["spec.targetRef"],
    ("keda.sh", "ScaledObject"): ["spec.scaleTargetRef"],
    ("flagger.app", "Canary"): ["spec.targetRef", "spec.ingressRef"],
    ("argoproj.io", "Rollout"): ["spec.workloadRef"],
}
_OWNERS = "metadata.ownerReferences[]"


def check_references(manifest: Manifest, release: Minor) -> Report:
    report, openshift = Report(), isinstance(release, InOpenShift)
    for path, reference in _references(manifest):
        field, removal = (*path, "apiVersion"), _removal_from_group(reference)
        if manifest.context.is_templated(field):
            reason = filled_in(manifest.field_name(field))
            report.not_checked.append(manifest.not_checked(TEMPLATED, reason, field))
        elif removal and (gone := removed_in(removal.api, openshift=openshift)) and gone <= release:
            message = (
                f"The {removal.api.group} group has no {removal.kind} from "
                f"{dates(removal, gone)}, so this reference finds nothing."
            )
            fix = advise(removal.api, release, release, openshift=openshift).text
            report.findings.append(
                manifest.finding(field, "removed-reference", Effect.REMOVED, message, fix)
            )
    return report


def references_to_store(manifest: Manifest) -> dict[FieldPath, object]:
    """Return the fields of the references that some release breaks, or that a template writes."""
    return {
        (*path, key): text_at(reference, key)
        for path, reference in _references(manifest)
        if _removal_from_group(reference) or manifest.context.is_templated((*path, "apiVersion"))
        for key in ("apiVersion", "kind", "name")
    }


def _references(manifest: Manifest) -> Iterator[tuple[FieldPath, Object]]:
    for pattern in _OWNERS, *REFERENCES.get((manifest.group, manifest.kind), ()):
        yield from find(manifest.body, pattern)


def _removal_from_group(reference: Object) -> Removal | None:
    """Return the removal of the kind that is referred to, if its group has no other version."""
    removal = BY_KIND.get((text_at(reference, "apiVersion"), text_at(reference, "kind")))
    if removal and all(it.api.group != removal.api.group for it in removal.successors):
        return removal
    return None
