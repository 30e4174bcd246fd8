"""OpenShift lays a KubeletConfig over a template, which depends on the release and the pool."""

from typing import Any

from collectors.formats.releases import Minor, openshift_with

# These tables hold what each release added.
_EVERY_POOL: dict[Minor, dict[str, Any]] = {
    Minor(4, 1): {
        "authentication.anonymous.enabled": False,
        "authentication.x509.clientCAFile": "/etc/kubernetes/kubelet-ca.crt",
        "cgroupDriver": "systemd",
        "cgroupRoot": "/",
        "clusterDomain": "cluster.local",
        "containerLogMaxSize": "50Mi",
        "kubeAPIBurst": 100,
        "kubeAPIQPS": 50,
        "maxPods": 250,
        "nodeStatusReportFrequency": "5m",
        "nodeStatusUpdateFrequency": "10s",
        "rotateCertificates": True,
        "serializeImagePulls": False,
        "serverTLSBootstrap": True,
        "staticPodPath": "/etc/kubernetes/manifests",
        "systemCgroups": "/system.slice",
    },
    Minor(4, 11): {"podPidsLimit": 4096},
    Minor(4, 13): {"protectKernelDefaults": True},
    Minor(4, 14): {"enableSystemLogQuery": True, "featureGates": {"NodeLogQuery": True}},
    Minor(4, 21): {"memorySwap.swapBehavior": "NoSwap"},
}
_CONTROL_PLANE: dict[Minor, dict[str, Any]] = {Minor(4, 21): {"failSwapOn": True}}
_WORKERS: dict[Minor, dict[str, Any]] = {
    Minor(4, 21): {"failSwapOn": False},
    Minor(4, 22): {
        "enforceNodeAllocatable": ["pods", "system-reserved-compressible"],
        "systemReservedCgroup": "/system.slice",
    },
}


def openshift_of(release: Minor) -> Minor:
    """Return the OpenShift release that ships this Kubernetes, or a guess if none is known."""
    return openshift_with(release) or Minor(4, max(1, release.minor - 13))


def template_of(release: Minor, *, control_plane: bool = False) -> dict[str, Any]:
    """Return the template of the master and arbiter pools, or else that of all other pools."""
    tables = _EVERY_POOL, _CONTROL_PLANE if control_plane else _WORKERS
    additions = (
        table[since] for table in tables for since in table if since <= openshift_of(release)
    )
    return {name: value for added in additions for name, value in added.items()}
