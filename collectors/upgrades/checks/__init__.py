"""This is the table of the checks, in the order in which they are shown."""

from collectors.upgrades.checks import (
    addons,
    api_services,
    budgets,
    cluster_version,
    kubelet_config,
    node_runtime,
    nodes,
    olm,
    openshift_settings,
    operators,
    pools,
    removed_apis,
    support,
    version_skew,
    webhooks,
)

CHECKS = (
    removed_apis.CHECK,
    version_skew.CHECK,
    nodes.CHECK,
    node_runtime.CHECK,
    budgets.CHECK,
    webhooks.CHECK,
    api_services.CHECK,
    addons.STORED_VERSIONS,
    addons.ADDON_APIS,
    support.CHECK,
    cluster_version.CHECK,
    operators.CHECK,
    pools.CHECK,
    olm.CHECK,
    openshift_settings.FEATURE_SET,
    openshift_settings.NETWORK_PLUGIN,
    kubelet_config.CHECK,
)
