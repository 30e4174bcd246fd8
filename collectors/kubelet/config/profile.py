"""The node tuning operator makes a KubeletConfig from a PerformanceProfile and its annotation."""

from dataclasses import dataclass
from typing import Any

from django.utils.functional import cached_property

from collectors.formats.decoding import Object, text_at
from collectors.kubelet.config.decoding import Decoded, Dialect, decode
from collectors.kubelet.config.fields import KUBELET
from collectors.kubelet.config.openshift import KubeletConfig
from collectors.manifests.report import Effect

ANNOTATION = "metadata", "annotations", "kubeletconfig.experimental"
# The operator takes these settings from these fields of the profile.
FROM_SPEC = {
    "reservedSystemCPUs": ("spec", "cpu", "reserved"),
    "topologyManagerPolicy": ("spec", "numa", "topologyPolicy"),
}

_ALWAYS = {
    "cpuManagerPolicy": "static",
    "cpuManagerReconcilePeriod": "5s",
    "topologyManagerPolicy": "best-effort",
}
_DEFAULT_ENTRIES = {
    "evictionHard": {
        "memory.available": "100Mi",
        "nodefs.available": "10%",
        "nodefs.inodesFree": "5%",
        "imagefs.available": "15%",
    },
    "kubeReserved": {"memory": "500Mi"},
    "systemReserved": {"memory": "500Mi"},
}


@dataclass(frozen=True, eq=False)
class ProfileConfig(KubeletConfig):
    """Its manifest is the parsed annotation, which holds the kubelet's own fields."""

    profile: Object

    inside = ()

    @cached_property
    def outer(self) -> Decoded:
        return Decoded()

    @cached_property
    def inner(self) -> Decoded:
        dialect = Dialect(KUBELET, (), Effect.REFUSED, ignores_case=True)
        return decode(self.manifest.body, self.manifest, dialect, self.release)

    @cached_property
    def imposed(self) -> dict[str, str]:
        """Return the settings that the operator writes over the annotation's."""
        given = {name: text_at(self.profile, *path) for name, path in FROM_SPEC.items()}
        return _ALWAYS | {name: value for name, value in given.items() if value}

    @cached_property
    def chosen(self) -> dict[str, Any]:
        chosen: dict[str, Any] = super().chosen | self.imposed
        chosen |= {name: it | chosen.get(name, {}) for name, it in _DEFAULT_ENTRIES.items()}
        if chosen["topologyManagerPolicy"] in ("restricted", "single-numa-node"):
            # Unless reservedMemory is given, the operator works it out, so it needs no check.
            chosen["memoryManagerPolicy"] = "Static" if "reservedMemory" in chosen else "None"
        return chosen
