"""This rule finds a reference to an API group that no longer has the kind.

A controller looks the kind up by its group, so an old version of a group that lives on still works.
"""

from collections.abc import Iterator

from collectors.formats.decoding import text_at
from collectors.formats.releases import InOpenShift, Minor
from collectors.manifests.fields import find
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, ManifestFinding
from collectors.removals.advice import advise
from collectors.removals.lint.api_versions import dates
from collectors.removals.table import BY_KIND, removed_in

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


def check_references(manifest: Manifest, release: Minor) -> Iterator[ManifestFinding]:
    openshift = isinstance(release, InOpenShift)
    for pattern in _OWNERS, *REFERENCES.get((manifest.group, manifest.kind), ()):
        for path, reference in find(manifest.body, pattern):
            removal = BY_KIND.get((text_at(reference, "apiVersion"), text_at(reference, "kind")))
            if not removal or any(it.api.group == removal.api.group for it in removal.successors):
                continue
            if (gone := removed_in(removal.api, openshift=openshift)) and gone <= release:
                message = (
                    f"The {removal.api.group} group has no {removal.kind} from "
                    f"{dates(removal, gone)}, so this reference finds nothing."
                )
                fix = advise(removal.api, release, release, openshift=openshift).text
                field = *path, "apiVersion"
                yield manifest.finding(field, "removed-reference", Effect.REMOVED, message, fix)
