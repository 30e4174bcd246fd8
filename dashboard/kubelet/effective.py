"""This lists a pool's effective kubelet settings, for its page and for the API."""

from typing import NamedTuple

from collectors.kubelet.config.settings import Origin, Settings


class SettingRow(NamedTuple):
    name: str
    value: str
    origin: Origin
    config: str


def setting_rows(settings: Settings) -> list[SettingRow]:
    """Sort the settings by origin, with a config's own first and the kubelet's defaults last."""
    rows = (
        SettingRow(name, settings.text(name), setting.origin, setting.config)
        for name, setting in settings.by_name.items()
        # The operator writes these from the cluster's FeatureGate, so the template's would mislead.
        if name != "featureGates"
    )
    return sorted(rows, key=lambda row: (list(Origin).index(row.origin), row.name.lower()))
