"""This merges a pool's configs with the template, as the machine-config operator does."""

import re
from collections.abc import Sequence

from collectors.formats.decoding import dig
from collectors.formats.releases import Minor
from collectors.kubelet.config.openshift import SIZING_DEFAULTS, KubeletConfig
from collectors.kubelet.config.settings import Origin, Setting, Settings, with_defaults
from collectors.kubelet.config.template import openshift_of, template_of
from collectors.kubelet.pools.pool import Pool

ENFORCE = "enforceNodeAllocatable"
SYSTEM_ENFORCEMENTS = ("system-reserved", "system-reserved-compressible")

# A cluster gets this MachineConfig on 4.20, and keeps it through later upgrades.
_AUTO_SIZING_DISABLED = re.compile(r"50-.+-auto-sizing-disabled")


def merged_settings(configs: Sequence[KubeletConfig], release: Minor, pool: Pool) -> Settings:
    """Return a pool's settings under configs that apply in this order."""
    template = template_of(release, control_plane=pool.is_control_plane)
    in_file = {name: Setting(value, Origin.TEMPLATE) for name, value in template.items()}
    outside_file = _sizing(configs, release, pool)
    for last in configs[-1:]:
        in_file |= {name: Setting(it, Origin.CONFIG, last.name) for name, it in last.chosen.items()}
        if profile := dig(last.manifest.body, "spec", "tlsSecurityProfile"):
            outside_file["tlsSecurityProfile"] = Setting(profile, Origin.CONFIG, last.name)
    for config in configs:
        if (level := config.outer.values.get("spec.logLevel")) is not None:
            outside_file["logLevel"] = Setting(level, Origin.CONFIG, config.name)
    if openshift_of(release) >= Minor(4, 22):
        _adjust_enforcement(in_file)
    by_name = with_defaults(in_file, release) | outside_file
    return Settings(release, by_name, on_openshift=True, cluster_gates=pool.feature_gates)


def flag_replaces_reservation(release: Minor) -> bool:
    """Say whether the `--system-reserved` flag replaces the whole of the file's systemReserved."""
    return Minor(4, 8) <= openshift_of(release) <= Minor(4, 22)


def _adjust_enforcement(in_file: dict[str, Setting]) -> None:
    """The operator drops the system's cgroup where nothing may, or nothing does, enforce on it."""
    enforced = in_file[ENFORCE].value if ENFORCE in in_file else []
    kept = [item for item in enforced if item not in SYSTEM_ENFORCEMENTS]
    cgroup = in_file.get("systemReservedCgroup")
    if "reservedSystemCPUs" in in_file:
        in_file.pop("systemReservedCgroup", None)
        kept = kept if "pods" in kept else ["pods", *kept]
        if kept != enforced:
            in_file[ENFORCE] = Setting(kept, Origin.OPERATOR)
    elif kept == enforced and cgroup and cgroup.origin is Origin.TEMPLATE:
        del in_file["systemReservedCgroup"]


def _sizing(configs: Sequence[KubeletConfig], release: Minor, pool: Pool) -> dict[str, Setting]:
    is_auto = _is_auto_sized_by_default(release, pool)
    amounts, source = SIZING_DEFAULTS if is_auto is False else {}, (Origin.OPERATOR, "")
    for config in configs:
        if config.sizing is not None:
            is_auto, amounts, source = (
                not config.sizing,
                config.sizing,
                (Origin.CONFIG, config.name),
            )
    reserved = Setting(amounts, *source)
    for last in [] if flag_replaces_reservation(release) else configs[-1:]:
        if (typed := last.chosen.get("systemReserved", {})).keys() - SIZING_DEFAULTS:
            reserved = Setting(typed | amounts, Origin.CONFIG, last.name)
    return {"autoSizingReserved": Setting(is_auto, *source), "systemReserved": reserved}


def _is_auto_sized_by_default(release: Minor, pool: Pool) -> bool | None:
    """Return None if the answer depends on MachineConfigs that the pool doesn't list."""
    if pool.is_control_plane or openshift_of(release) < Minor(4, 21):
        return False
    if not pool.machine_configs:
        return None
    return not any(map(_AUTO_SIZING_DISABLED.fullmatch, pool.machine_configs))
