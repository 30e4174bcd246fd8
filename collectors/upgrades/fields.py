"""These are the fields that the checks need of each kind. No others are stored."""

from collections.abc import Callable

from collectors.formats.decoding import Object
from collectors.objects import kinds as shared
from collectors.objects.conditions import CONDITIONS
from collectors.objects.kinds import Kind
from collectors.removals.addons import GATEWAY_CHANNEL, removals_of
from collectors.upgrades import kinds
from collectors.upgrades.backends import SERVICE_LABEL, conversion_backend
from collectors.upgrades.checks import api_services, budgets, node_runtime, olm, operators, pools


def _keys(*names: str) -> Object:
    return dict.fromkeys(names, True)


# Only the presence of a volume's type is kept, and none of its settings.
_VOLUME_TYPES: Object = {name: {} for name in node_runtime.DEAD_VOLUMES}
# A URL can hold credentials, and isn't needed.
_CLIENT_CONFIG = {"clientConfig": {"service": _keys("namespace", "name", "port")}}
_WEBHOOKS = {"webhooks": _keys("name", "failurePolicy", "rules") | _CLIENT_CONFIG}
_MIGRATION = {"migration": _keys("networkType")}

FIELDS: dict[Kind, Object] = {
    shared.NODE: {
        "metadata": _keys("labels"),
        "spec": _keys("unschedulable"),
        "status": CONDITIONS | {"nodeInfo": _keys("kubeletVersion", "containerRuntimeVersion")},
    },
    shared.POOL: {"status": CONDITIONS | _keys("unavailableMachineCount")},
    shared.CLUSTER_VERSION: {
        "spec": _keys("channel") | {"overrides": _keys("kind", "name", "unmanaged")},
        "status": {
            **CONDITIONS,
            "history": _keys("state", "version"),
            "availableUpdates": _keys("version"),
            "conditionalUpdates": {
                **CONDITIONS,
                "release": _keys("version"),
                "risks": _keys("name", "message", "url"),
            },
        },
    },
    shared.CRD: {
        "metadata": {"annotations": _keys(GATEWAY_CHANNEL)},
        "spec": {
            "group": True,
            "names": _keys("kind"),
            "versions": _keys("name", "served", "storage"),
            "conversion": {"strategy": True, "webhook": _CLIENT_CONFIG},
        },
        "status": _keys("storedVersions"),
    },
    kinds.BUDGET: {
        "metadata": _keys("generation"),
        "spec": _keys("selector", "unhealthyPodEvictionPolicy"),
        "status": CONDITIONS
        | _keys("expectedPods", "desiredHealthy", "currentHealthy")
        | _keys("disruptionsAllowed", "observedGeneration"),
    },
    kinds.POD: {
        "metadata": {
            **_keys("labels", "deletionTimestamp"),
            "annotations": _keys(budgets.MIRROR_ANNOTATION),
            "ownerReferences": _keys("kind"),
        },
        "spec": {"volumes": _VOLUME_TYPES},
        "status": _keys("phase"),
    },
    kinds.VOLUME: {"spec": _VOLUME_TYPES},
    kinds.KUBE_PROXY: {"spec": {"template": {"spec": {"containers": _keys("image")}}}},
    kinds.KUBE_PROXY_CONFIG: {"data": _keys("config.conf")},
    kinds.VALIDATING: _WEBHOOKS,
    kinds.MUTATING: _WEBHOOKS,
    kinds.SERVICE: {"spec": {"type": True, "ports": _keys("name", "port")}},
    kinds.SLICE: {
        "metadata": {"labels": _keys(SERVICE_LABEL)},
        "ports": _keys("name"),
        "endpoints": {"conditions": _keys("ready")},
    },
    kinds.API_SERVICE: {"spec": {"service": _keys("name")}, "status": CONDITIONS},
    kinds.OPERATOR: {"status": CONDITIONS},
    kinds.CSV: {
        "metadata": {
            "labels": _keys(olm.COPIED_FROM),
            "annotations": _keys(olm.PROPERTIES, olm.HOME_NAMESPACE),
        },
        "status": _keys("phase", "reason", "message"),
    },
    kinds.SUBSCRIPTION: {"status": CONDITIONS},
    kinds.NETWORK: {"spec": {"defaultNetwork": _keys("type")} | _MIGRATION},
    kinds.NETWORK_CONFIG: {
        "spec": _keys("networkType"),
        "status": _keys("networkType") | _MIGRATION,
    },
    kinds.NODE_CONFIG: {"spec": _keys("cgroupMode")},
    kinds.CLOUD_CREDENTIAL: {
        "metadata": {"annotations": _keys(operators.UPGRADEABLE_TO)},
        "spec": _keys("credentialsMode"),
    },
    kinds.HEALTH_CHECK: {
        "metadata": {"annotations": _keys(pools.PAUSED_ANNOTATION)},
        "spec": {"unhealthyConditions": _keys("type")},
    },
}

# A poll keeps only these objects of these kinds, as the others are many and can't matter.
FILTERS: dict[Kind, Callable[[Object], object]] = {
    shared.CRD: lambda crd: removals_of(crd) or conversion_backend(crd),
    kinds.VOLUME: node_runtime.dead_types_in,
    kinds.API_SERVICE: api_services.is_aggregated,
    kinds.CSV: olm.is_original,
}
