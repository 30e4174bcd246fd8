"""What was probably meant by a key that no field has."""

from collectors.kubelet.config.fields import KUBELET, WRAPPER
from collectors.kubelet.wording import closest, shown

_IN_WRAPPER = (*WRAPPER, *(f"spec.kubeletConfig.{name}" for name in KUBELET))


def explain_unknown(key: str, parent: str, *, wrapped: bool) -> tuple[str, str, str]:
    """The rule, the message and the fix. `parent` is the dotted path from the manifest's root."""
    places = [name.rpartition(".") for name in (_IN_WRAPPER if wrapped else KUBELET)]
    siblings = [name for above, _, name in places if above == parent]
    homes = [above for above, _, name in places if name.lower() == key.lower() and above != parent]
    meant = closest(key, siblings)
    if homes and (meant or "").lower() != key.lower():
        home = f"under {homes[0]}" if homes[0] else "to the top level"
        return (
            "misplaced-field",
            f"{key} doesn't belong here, so it is dropped.",
            f"Move it {home}.",
        )
    message = f"There is no field {shown(key)} here, so it is dropped."
    if "." in key and key.partition(".")[0] in siblings:
        return "unknown-field", message, "Nest the keys; a dot doesn't do that in YAML."
    return "unknown-field", message, f"Did you mean {meant}?" if meant else "Remove it."
