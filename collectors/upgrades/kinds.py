"""These are the kinds of object that only the checklist reads."""

import re

from collectors.formats.decoding import Object, text_at
from collectors.objects.kinds import OPENSHIFT_CONFIG, SMALL_PAGES, Kind

_ADMISSION, _OLM = "admissionregistration.k8s.io", "operators.coreos.com"
_OPERATOR = "operator.openshift.io"
_KUBE_PROXY = "kube-system", "kube-proxy"
_PROXY_MODE = re.compile(r"""^mode: *["']?(\w+)""", re.MULTILINE)


def _only_the_mode(config_map: Object) -> Object:
    """kube-proxy's ConfigMap also has a kubeconfig, so nothing else of its data is kept."""
    mode = _PROXY_MODE.search(text_at(config_map, "data", "config.conf"))
    return config_map | {"data": {"mode": mode[1] if mode else ""}}


BUDGET = Kind(
    "policy",
    "PodDisruptionBudget",
    "poddisruptionbudgets",
    telltale=("status", "disruptionsAllowed"),
    namespaced=True,
    query=(("limit", 500),),
)
POD = Kind("", "Pod", "pods", namespaced=True)
VOLUME = Kind("", "PersistentVolume", "persistentvolumes", query=(("limit", 500),))
KUBE_PROXY = Kind("apps", "DaemonSet", "daemonsets", namespaced=True, only=_KUBE_PROXY)
KUBE_PROXY_CONFIG = Kind(
    "", "ConfigMap", "configmaps", namespaced=True, only=_KUBE_PROXY, hide_secrets=_only_the_mode
)

VALIDATING = Kind(_ADMISSION, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations")
MUTATING = Kind(_ADMISSION, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations")
SERVICE = Kind("", "Service", "services", namespaced=True)
SLICE = Kind("discovery.k8s.io", "EndpointSlice", "endpointslices", namespaced=True)
API_SERVICE = Kind("apiregistration.k8s.io", "APIService", "apiservices")

OPERATOR = Kind(
    OPENSHIFT_CONFIG,
    "ClusterOperator",
    "clusteroperators",
    telltale=("status", "relatedObjects"),
    has_history=True,
)
# OLM copies a CSV into every namespace that it serves, so the server is asked to leave those out.
CSV = Kind(
    _OLM,
    "ClusterServiceVersion",
    "clusterserviceversions",
    version="v1alpha1",
    namespaced=True,
    query=(SMALL_PAGES, ("labelSelector", "!olm.copiedFrom")),
)
SUBSCRIPTION = Kind(_OLM, "Subscription", "subscriptions", namespaced=True)
NETWORK = Kind(_OPERATOR, "Network", "networks", telltale=("spec", "defaultNetwork"))
# Older must-gathers and Insights archives have only this one of the two Networks.
NETWORK_CONFIG = Kind(OPENSHIFT_CONFIG, "Network", "networks", telltale=("status", "networkType"))
NODE_CONFIG = Kind(OPENSHIFT_CONFIG, "Node", "nodes", telltale=("spec", "cgroupMode"))
CLOUD_CREDENTIAL = Kind(_OPERATOR, "CloudCredential", "cloudcredentials")
HEALTH_CHECK = Kind(
    "machine.openshift.io",
    "MachineHealthCheck",
    "machinehealthchecks",
    telltale=("spec", "unhealthyConditions"),
    namespaced=True,
)
