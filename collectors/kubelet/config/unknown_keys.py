"""This works out what was probably meant by a key that is not a field."""

from functools import lru_cache

from collectors.kubelet.config.fields import KUBELET, WRAPPER
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.suggestions import closest

_PLAIN = [name.rpartition(".") for name in KUBELET]
_WRAPPED = [
    name.rpartition(".") for name in (*WRAPPER, *(f"spec.kubeletConfig.{it}" for it in KUBELET))
]


@lru_cache  # A fleet repeats its mistakes, and the search is slow.
def explain_unknown(key: str, parent: str, *, wrapped: bool) -> tuple[str, str, str]:
    """Return the rule, the message and the fix. `parent` is the dotted path above the key."""
    places = _WRAPPED if wrapped else _PLAIN
    siblings = [name for above, _, name in places if above == parent]
    homes = ["".join(place) for place in places if place[2].lower() == key.lower()]
    meant = closest(key, siblings)
    if homes and (meant or "").lower() != key.lower():
        message = f"{key} doesn't belong here, so it is dropped."
        return "misplaced-field", message, f"Write it as {homes[0]} instead."
    message = f"There is no field {as_json(key)} here, so it is dropped."
    if "." in key and key.partition(".")[0] in siblings:
        return "unknown-field", message, "Nest the keys; a dot doesn't do that in YAML."
    return "unknown-field", message, f"Did you mean {meant}?" if meant else "Remove it."
