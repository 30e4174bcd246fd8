"""This table has the changes to fields that Kubernetes's API migration guide lists.

A changed default is left out, as a manifest doesn't show which default its author meant.
"""

from enum import Enum, auto
from typing import NamedTuple


class Fault(Enum):
    GONE = auto()
    MISSING = auto()
    VALUE = auto()
    REPEATED = auto()


class Change(NamedTuple):
    fault: Fault
    # This is the pattern of the mappings that hold the field.
    under: str
    field: str
    fix: str
    # A field is missed only beside this one, since a loose patch lacks most fields on purpose.
    beside: str = ""
    # These values are no longer allowed.
    values: tuple[object, ...] = ()


def gone(under: str, field: str, successor: str = "") -> Change:
    return Change(Fault.GONE, under, field, f"Write {successor}." if successor else "Remove it.")


def missing(under: str, field: str, beside: str, fix: str) -> Change:
    return Change(Fault.MISSING, under, field, fix, beside)


def refused(under: str, field: str, values: tuple[object, ...], fix: str) -> Change:
    return Change(Fault.VALUE, under, field, fix, values=values)


def _backend(under: str, name: str) -> list[Change]:
    port = f"{name}.service.port.number, or {name}.service.port.name"
    return [gone(under, "serviceName", f"{name}.service.name"), gone(under, "servicePort", port)]


def _metric(source: str, successors: dict[str, str]) -> list[Change]:
    return [gone(f"spec.metrics[].{source}", old, new) for old, new in successors.items()]


_SELECTOR = missing(
    "spec", "selector", "template.metadata.labels", "Add matchLabels with the template's labels."
)
_WEBHOOKS = [
    missing("webhooks[]", "sideEffects", "rules", "Write None, or NoneOnDryRun."),
    refused("webhooks[]", "sideEffects", ("Some", "Unknown"), "Write None, or NoneOnDryRun."),
    missing("webhooks[]", "admissionReviewVersions", "rules", "List those that it takes: [v1]."),
    Change(Fault.REPEATED, "webhooks[]", "name", "Give each webhook a name of its own."),
]
_AVERAGE = {"targetAverageValue": "target.averageValue, with target.type: AverageValue"}
_UTILIZATION = {
    "targetAverageUtilization": "target.averageUtilization, with target.type: Utilization"
}
_VALUE = {"targetValue": "target.value, with target.type: Value"}
_NAME = {"metricName": "metric.name"}
_METRICS = [
    *_metric("resource", _UTILIZATION | _AVERAGE),
    *_metric("containerResource", _UTILIZATION | _AVERAGE),
    *_metric("pods", _NAME | _AVERAGE),
    *_metric("object", _NAME | _VALUE),
    *_metric("external", _NAME | _VALUE | _AVERAGE | {"metricSelector": "metric.selector"}),
]
_SHARES = [gone("spec.limited", "assuredConcurrencyShares", "nominalConcurrencyShares")]
_REVIEW = [gone("spec", "group", "groups")]
_PATHS = "spec.rules[].http.paths[]"

CHANGES: dict[tuple[str, str], list[Change]] = {
    ("apps/v1", "DaemonSet"): [_SELECTOR, gone("spec", "templateGeneration")],
    ("apps/v1", "Deployment"): [_SELECTOR, gone("spec", "rollbackTo")],
    ("apps/v1", "ReplicaSet"): [_SELECTOR],
    ("apps/v1", "StatefulSet"): [_SELECTOR],
    ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"): _WEBHOOKS,
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"): _WEBHOOKS,
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"): [
        missing("spec", "scope", "names", "Write Namespaced, which was the default, or Cluster."),
        gone("spec", "version", "an item of spec.versions"),
        gone("spec", "validation", "schema in each of spec.versions"),
        gone("spec", "subresources", "it in each of spec.versions"),
        gone("spec", "additionalPrinterColumns", "it in each of spec.versions"),
        gone("spec.conversion", "webhookClientConfig", "webhook.clientConfig"),
        gone("spec.conversion", "conversionReviewVersions", "webhook.conversionReviewVersions"),
        gone("spec.versions[].additionalPrinterColumns[]", "JSONPath", "jsonPath"),
        missing("spec.versions[]", "schema.openAPIV3Schema", "storage", "Add a structural schema."),
        refused(
            *("spec", "preserveUnknownFields", (True,)),
            "Write x-kubernetes-preserve-unknown-fields: true in the schema instead.",
        ),
    ],
    ("authorization.k8s.io/v1", "LocalSubjectAccessReview"): _REVIEW,
    ("authorization.k8s.io/v1", "SubjectAccessReview"): _REVIEW,
    ("autoscaling/v2", "HorizontalPodAutoscaler"): _METRICS,
    ("autoscaling/v2beta2", "HorizontalPodAutoscaler"): _METRICS,
    ("certificates.k8s.io/v1", "CertificateSigningRequest"): [
        missing("spec", "signerName", "request", "Name the signer that should issue it."),
        refused("spec", "signerName", ("kubernetes.io/legacy-unknown",), "Name another signer."),
        missing("spec", "usages", "request", "List them, such as [client auth]."),
    ],
    ("discovery.k8s.io/v1", "EndpointSlice"): [
        gone("endpoints[]", "topology", "nodeName and zone")
    ],
    ("events.k8s.io/v1", "Event"): [
        gone("", "involvedObject", "regarding"),
        gone("", "firstTimestamp", "eventTime"),
        gone("", "lastTimestamp", "series.lastObservedTime"),
        gone("", "count", "series.count"),
        gone("", "source", "reportingController and reportingInstance"),
        *(
            missing("", field, "eventTime", "Add it.")
            for field in ("action", "reason", "reportingController", "reportingInstance")
        ),
    ],
    ("flowcontrol.apiserver.k8s.io/v1beta3", "PriorityLevelConfiguration"): _SHARES,
    ("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration"): _SHARES,
    ("networking.k8s.io/v1", "Ingress"): [
        gone("spec", "backend", "spec.defaultBackend"),
        *_backend("spec.defaultBackend", "defaultBackend"),
        *_backend(f"{_PATHS}.backend", "backend"),
        missing(
            *(_PATHS, "pathType", "backend"),
            "Write pathType: ImplementationSpecific to keep the old behaviour, or Prefix or Exact.",
        ),
    ],
}
