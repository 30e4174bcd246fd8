"""What the machine-config operator makes of a KubeletConfig, release by release."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.functional import cached_property

from collectors.formats.decoding import dig, objects_at, text_at
from collectors.formats.releases import Minor, openshift_with
from collectors.kubelet.config.decoding import Decoded, Dialect, decode
from collectors.kubelet.config.fields import KUBELET, WRAPPER
from collectors.kubelet.config.settings import Origin, Setting, Settings, with_defaults
from collectors.kubelet.selectors import Selector
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect

GROUP = "machineconfiguration.openshift.io"
INSIDE = ("spec", "kubeletConfig")
SELECTOR = ("spec", "machineConfigPoolSelector")

# From this release on, a refused config keeps its pools from rendering any new configuration.
BLOCKS_SINCE = Minor(4, 14)

# These reach the kubelet through a file of their own, so a later config may leave them standing.
SIZING_DEFAULTS = {"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "1Gi"}

# What each release added to the template that a KubeletConfig is laid over.
_TEMPLATE: dict[Minor, dict[str, Any]] = {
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
    Minor(4, 21): {"failSwapOn": False, "memorySwap.swapBehavior": "NoSwap"},
    Minor(4, 22): {
        "enforceNodeAllocatable": ["pods", "system-reserved-compressible"],
        "systemReservedCgroup": "/system.slice",
    },
}


def openshift_of(release: Minor) -> Minor:
    """The OpenShift whose rules go with a Kubernetes release, known or not."""
    return openshift_with(release) or Minor(4, max(1, release.minor - 13))


@dataclass(frozen=True, eq=False)
class KubeletConfig:
    """Read twice: `outer` by the API server, and `inner`, its `kubeletConfig`, by the operator."""

    manifest: Manifest
    release: Minor

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def openshift(self) -> Minor:
        return openshift_of(self.release)

    @property
    def reported_failure(self) -> str | None:
        """The operator's own refusal. Conditions are a log, so only the last one counts."""
        for last in objects_at(self.manifest.body, "status", "conditions")[-1:]:
            kind, status = last.get("type"), last.get("status")
            if kind == "Failure" or (kind, status) == ("Accepted", "False"):
                return text_at(last, "message")[:500] or "no reason given"
        return None

    @cached_property
    def outer(self) -> Decoded:
        dialect = Dialect(WRAPPER, (), Effect.REFUSED)
        return decode(self.manifest.body, self.manifest, dialect, self.release)

    @cached_property
    def inner(self) -> Decoded:
        quotes = self.openshift >= Minor(4, 20)
        dialect = Dialect(KUBELET, INSIDE, Effect.REFUSED, ignores_case=True, quotes_scalars=quotes)
        return decode(dig(self.manifest.body, *INSIDE), self.manifest, dialect, self.release)

    @cached_property
    def selector(self) -> Selector:
        return Selector.of(dig(self.manifest.body, *SELECTOR))

    @property
    def blocks_every_pool(self) -> bool:
        """The check before rendering reads `{}` as every pool, although it configures none."""
        is_given = "spec.machineConfigPoolSelector" in self.outer.values
        return is_given and not self.selector.requirements and self.openshift >= BLOCKS_SINCE

    @cached_property
    def chosen(self) -> dict[str, Any]:
        """The values that survive the merge. A zero can't override, and isn't written out."""
        template = template_of(self.release)
        chosen = {
            name: value
            for name, value in self.inner.values.items()
            if name not in ("apiVersion", "kind", "featureGates")
            and (not KUBELET[name].is_zero(value) or _zero_survives(name, template))
        }
        # The operator searches the text for this one, in exactly this spelling.
        if dig(self.manifest.body, *INSIDE, "protectKernelDefaults") is False:
            chosen["protectKernelDefaults"] = False
        return chosen

    @cached_property
    def sizing(self) -> dict[str, str] | None:
        """What it reserves for the system: empty for auto-sizing, None if it doesn't say."""
        reserved = self.chosen.get("systemReserved", {})
        auto = self.outer.values.get("spec.autoSizingReserved")
        if reserved.keys() & SIZING_DEFAULTS or auto is False:
            return {key: reserved.get(key) or value for key, value in SIZING_DEFAULTS.items()}
        return {} if auto else None


def template_of(release: Minor) -> dict[str, Any]:
    additions = (added for since, added in _TEMPLATE.items() if since <= openshift_of(release))
    return {name: value for added in additions for name, value in added.items()}


def merged_settings(layers: Sequence[KubeletConfig], release: Minor, pool: str) -> Settings:
    """The settings on a pool whose configs apply in this order. The last replaces the others."""
    given = {name: Setting(value, Origin.TEMPLATE) for name, value in template_of(release).items()}
    for last in layers[-1:]:
        given |= {name: Setting(v, Origin.CONFIG, last.name) for name, v in last.chosen.items()}
    if "reservedSystemCPUs" in given and openshift_of(release) >= Minor(4, 22):
        given.pop("systemReservedCgroup")
        given["enforceNodeAllocatable"] = Setting(["pods"], Origin.OPERATOR)
    outside = _sizing(layers, release, pool)
    for last in layers[-1:]:
        if profile := dig(last.manifest.body, "spec", "tlsSecurityProfile"):
            outside["tlsSecurityProfile"] = Setting(profile, Origin.CONFIG, last.name)
    for config in layers:
        if (level := config.outer.values.get("spec.logLevel")) is not None:
            outside["logLevel"] = Setting(level, Origin.CONFIG, config.name)
    return Settings(release, with_defaults(given, release) | outside, on_openshift=True)


def _zero_survives(name: str, template: dict[str, Any]) -> bool:
    return KUBELET[name].keeps_zero and not template.get(name)


def _sizing(layers: Sequence[KubeletConfig], release: Minor, pool: str) -> dict[str, Setting]:
    auto = pool != "master" and openshift_of(release) >= Minor(4, 21)
    amounts, source = {} if auto else SIZING_DEFAULTS, (Origin.OPERATOR, "")
    for config in layers:
        if config.sizing is not None:
            amounts, source = config.sizing, (Origin.CONFIG, config.name)
    others = layers[-1].chosen.get("systemReserved", {}) if layers else {}
    return {
        "autoSizingReserved": Setting(not amounts, *source),
        "systemReserved": Setting(others | amounts, *source),
    }
