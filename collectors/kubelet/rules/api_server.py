"""These rules find a KubeletConfig that the API server won't store."""

import re

from collectors.formats.decoding import dig, objects_at
from collectors.formats.labels import is_dns_name, is_label_key, is_label_value
from collectors.kubelet.config.openshift import SELECTOR, KubeletConfig
from collectors.kubelet.rules.rule import Fault, Faults, Rule
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.suggestions import LABEL_FIX, choose_from
from collectors.manifests.fields import dotted
from collectors.manifests.report import Effect


def invalid_name(config: KubeletConfig) -> Faults:
    name, prefix = (dig(config.manifest.body, "metadata", key) for key in ("name", "generateName"))
    if name not in (None, ""):
        if not (isinstance(name, str) and is_dns_name(name)):
            yield Fault(
                "metadata.name", f"{as_json(name)} can't be an object's name.", _name_fix(name)
            )
    elif prefix in (None, ""):
        yield Fault("metadata.name", "The config has no name.", "Add metadata.name.")
    elif not (isinstance(prefix, str) and is_dns_name(re.sub(r"-\Z", "a", prefix))):
        yield Fault(
            "metadata.generateName", f"{as_json(prefix)} can't start a name.", _name_fix(prefix)
        )


def _name_fix(name: object) -> str:
    if type(name) in (int, float, bool):
        return "Put it in quotes."
    meant = re.sub(r"[_ ]+", "-", str(name).lower()).strip("-.")
    if is_dns_name(meant):
        return f"Write {meant}."
    return "Write up to 253 lower-case letters, digits, dashes and dots."


def invalid_metadata(config: KubeletConfig) -> Faults:
    for part in "labels", "annotations":
        entries, field = dig(config.manifest.body, "metadata", part), f"metadata.{part}"
        if entries is not None and not isinstance(entries, dict):
            yield Fault(
                field, f"{part} takes a mapping.", "Write key: value lines, without dashes."
            )
            continue
        for key, value in (entries or {}).items():
            is_label = part == "labels"
            if not isinstance(value, str | None):
                message, fix = f"{key} takes text, not {as_json(value)}.", "Put it in quotes."
            elif not is_label_key(key if is_label else key.lower()):
                message, fix = f"{as_json(key)} can't be a key here.", LABEL_FIX
            elif is_label and not is_label_value(value or ""):
                message, fix = f"{as_json(value)} can't be a label's value.", LABEL_FIX
            else:
                continue
            yield Fault(field, message, fix, (key,))


def incomplete_requirement(config: KubeletConfig) -> Faults:
    for item in objects_at(config.manifest.body, *SELECTOR, "matchExpressions"):
        if absent := [key for key in ("key", "operator") if item.get(key) is None]:
            yield Fault(dotted(SELECTOR), f"A requirement has no {absent[0]}.", "Add one.")
        elif isinstance(values := item.get("values"), list) and None in values:
            message = "A requirement has a value that is null."
            yield Fault(dotted(SELECTOR), message, 'Write "" for an empty value.')


def tls_profile(config: KubeletConfig) -> Faults:
    for name, allowed in {
        "spec.tlsSecurityProfile.type": ["Old", "Intermediate", "Modern", "Custom"],
        "spec.tlsSecurityProfile.custom.minTLSVersion": [f"VersionTLS1{n}" for n in range(4)],
    }.items():
        if (value := config.outer.values.get(name, allowed[0])) not in allowed:
            yield Fault(name, f"{as_json(value)} isn't known here.", choose_from(value, allowed))


RULES = (
    Rule("invalid-name", invalid_name, Effect.REFUSED),
    Rule("invalid-metadata", invalid_metadata, Effect.REFUSED),
    Rule("invalid-selector", incomplete_requirement, Effect.REFUSED),
    Rule("tls-profile", tls_profile, Effect.REFUSED),
)
