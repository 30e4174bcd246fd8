"""This reads one KubeletConfig as OpenShift's API server and machine-config operator do."""

from dataclasses import dataclass
from typing import Any, ClassVar

from django.utils.functional import cached_property

from collectors.formats.decoding import dig, objects_at, text_at
from collectors.formats.labels import Selector
from collectors.formats.releases import Minor
from collectors.kubelet.config.decoding import Decoded, Dialect, decode
from collectors.kubelet.config.fields import KUBELET, WRAPPER
from collectors.kubelet.config.template import openshift_of, template_of
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect

INSIDE = ("spec", "kubeletConfig")
SELECTOR = ("spec", "machineConfigPoolSelector")

# From this release on, a refused config keeps its pools from rendering any new configuration.
BLOCKS_SINCE = Minor(4, 14)

# These reach the kubelet through a file of their own, so a later config may leave them standing.
SIZING_DEFAULTS = {"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "1Gi"}


@dataclass(frozen=True, eq=False)
class KubeletConfig:
    """The API server decodes the `outer` object, and the operator its `inner` kubeletConfig."""

    manifest: Manifest
    release: Minor

    inside: ClassVar[tuple[str, ...]] = INSIDE

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def openshift(self) -> Minor:
        return openshift_of(self.release)

    @property
    def reported_failure(self) -> str | None:
        """Return the refusal in the status. Conditions are a log, so only the last one counts."""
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
        """Say whether its selector is `{}`, which configures no pool but blocks them all."""
        is_given = "spec.machineConfigPoolSelector" in self.outer.values
        return is_given and not self.selector.requirements and self.openshift >= BLOCKS_SINCE

    @cached_property
    def chosen(self) -> dict[str, Any]:
        """Return the values that survive the merge. A zero can't override the template's value."""
        template = template_of(self.release)
        chosen = {
            name: value
            for name, value in self.inner.values.items()
            if name not in ("apiVersion", "kind", "featureGates")
            and (
                not KUBELET[name].is_zero(value)
                or (KUBELET[name].keeps_zero and not template.get(name))
            )
        }
        # The operator searches the text for this one, in exactly this spelling.
        if dig(self.manifest.body, *self.inside, "protectKernelDefaults") is False:
            chosen["protectKernelDefaults"] = False
        return chosen

    @cached_property
    def sizing(self) -> dict[str, str] | None:
        """Return the system's reservation: empty for auto-sizing, or None if it isn't set."""
        reserved = self.chosen.get("systemReserved", {})
        auto = self.outer.values.get("spec.autoSizingReserved")
        if reserved.keys() & SIZING_DEFAULTS or auto is False:
            return {key: reserved.get(key) or value for key, value in SIZING_DEFAULTS.items()}
        return {} if auto else None
