"""This parses OpenShift's gates and Upgradeable condition, and a CRD's deprecated versions."""

import re
from typing import NamedTuple

from collectors.formats.decoding import Object, dig, objects_at, text_at
from collectors.formats.releases import Minor
from collectors.objects.conditions import condition
from collectors.removals.apis import Api

# This gives each ConfigMap's namespace by its name.
GATE_MAPS = {"admin-gates": "openshift-config-managed", "admin-acks": "openshift-config"}
# This allows only what a ConfigMap key may hold, as the key goes into a shell command.
_GATE = re.compile(r"ack-(\d{1,3})\.(\d{1,3})-[\w.-]+", re.ASCII)


class Gate(NamedTuple):
    key: str
    text: str

    @property
    def command(self) -> str:
        patch = f'{{"data":{{"{self.key}":"true"}}}}'
        return f"oc -n openshift-config patch configmap admin-acks --type=merge --patch '{patch}'"


def gate_entries(config_map: Object) -> dict[str, str]:
    data = config_map.get("data")
    keys = filter(_GATE.fullmatch, data) if isinstance(data, dict) else ()
    return {key: text_at(data, key) for key in keys}


def open_gates(gates: dict[str, str], acks: dict[str, str], running: Minor) -> list[Gate]:
    """A gate applies to the running minor alone, and only the exact text "true" passes it."""
    return [
        Gate(key, text)
        for key, text in sorted(gates.items())
        if key.startswith(f"ack-{running}-") and acks.get(key) != "true"
    ]


def not_upgradeable(cluster_version: Object) -> str:
    """Return why `Upgradeable` is False, or "". A healthy cluster has no such condition."""
    upgradeable = condition(cluster_version, "Upgradeable")
    return upgradeable.explanation if upgradeable.status == "False" else ""


def deprecated_versions(crd: Object) -> dict[Api, str]:
    """Return the served versions that a CRD marks as deprecated, each with advice."""
    plural, group = text_at(crd, "spec", "names", "plural"), text_at(crd, "spec", "group")
    served = [each for each in objects_at(crd, "spec", "versions") if each.get("served")]
    current = sorted(
        (each for each in served if not each.get("deprecated")),
        key=lambda each: not each.get("storage"),
    )
    advice = f"Use {group}/{dig(current[0], 'name')}." if current else "Nothing replaces it."
    return {
        Api(plural, text_at(each, "name"), group): text_at(each, "deprecationWarning") or advice
        for each in served
        if each.get("deprecated")
    }
