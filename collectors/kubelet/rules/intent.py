"""These rules find a zero that counts as unset, and a field or gate that the next release drops."""

from dataclasses import dataclass

from collectors.kubelet.config.decoding import Decoded
from collectors.kubelet.config.fields import KUBELET
from collectors.kubelet.config.gates import GATES
from collectors.kubelet.config.settings import Settings
from collectors.kubelet.rules.rule import Fault, Faults, Rule
from collectors.kubelet.syntax.formatting import as_yaml
from collectors.manifests.report import Effect

# Go writes every unset duration as 0s, so a config with all these zeros was generated.
_GENERATED_ZEROS = "fileCheckFrequency", "httpCheckFrequency", "syncFrequency"


@dataclass(frozen=True)
class Intent:
    typed: Decoded
    settings: Settings
    has_owner: bool

    @property
    def is_generated(self) -> bool:
        zeros = (self.typed.values.get(name) == "0s" for name in _GENERATED_ZEROS)
        return self.has_owner or all(zeros)


def zero_ignored(intent: Intent) -> Faults:
    settings = intent.settings
    for name, value in () if intent.is_generated else intent.typed.values.items():
        field = KUBELET[name]
        if name in ("featureGates", "systemReserved") or not field.is_zero(value):
            continue
        if not field.is_zero(settings[name]):
            message = f"{as_yaml(value)} counts as not set, which leaves {settings.describe(name)}."
            fix = "Remove it." if field.type == "bool" else "Write another value, or remove it."
            yield Fault(name, message, fix)


def dropped_next(intent: Intent) -> Faults:
    release, fix = intent.settings.release, "Remove it before the upgrade."
    for name, value in intent.typed.values.items():
        if KUBELET[name].until == release and value:
            yield Fault(name, f"Kubernetes {release.next} drops {name}.", fix)
    if intent.settings["runOnce"] and release.next == (1, 32):
        yield Fault("runOnce", f"Kubernetes {release.next} refuses runOnce.", fix)
    for name, on in intent.typed.values.get("featureGates", {}).items():
        gate = GATES.get(name)
        if gate and gate.until == release:
            message = f"Kubernetes {release.next} has no {name} gate, and won't start with it."
            yield Fault("featureGates", message, fix, (name,))
        elif gate and gate.locked_since == release.next and on != gate.locked_to:
            message = f"Kubernetes {release.next} locks {name} to {as_yaml(gate.locked_to)}."
            yield Fault("featureGates", message, fix, (name,))


RULES = (
    Rule("zero-ignored", zero_ignored, Effect.IGNORED),
    Rule("dropped-next", dropped_next, Effect.RISKY),
)
