"""This declares what is polled and what is read from files. No poll calls an API that is going."""

from collections.abc import Callable
from typing import Any

from collectors.api.polling import Collector
from collectors.formats.decoding import Object
from collectors.objects.conditions import CONDITIONS
from collectors.objects.kinds import CLUSTER_VERSION, CRD, Kind
from collectors.removals.parse.audit_log import is_audit_log
from collectors.removals.parse.gates import GATE_MAPS, deprecated_versions
from collectors.removals.parse.hints import WRITTEN_KINDS
from collectors.removals.parse.metrics import is_saved_metrics
from collectors.removals.parse.request_counts import last_written
from collectors.removals.sources import manifests, openshift, server
from collectors.removals.store.audit import scan_audit_log
from collectors.removals.store.facts import store_crds, store_gates, store_upgradeable
from collectors.removals.store.hints import store_objects
from collectors.removals.store.metrics import scan_saved_metrics
from collectors.removals.store.request_counts import store_request_counts
from collectors.removals.table import REMOVALS
from collectors.subjects.file_kinds import FileKind, LogKind

# An API server saves its request counts every five minutes. That is also how long a connection
# is kept, so each scrape of /metrics can reach another server behind a load balancer.
_MINUTES_5, _HOUR = 300, 3600

SOURCES = [
    Collector(
        "apirequestcounts", "APIRequestCount", openshift.collect_counts, min_interval=_MINUTES_5
    ),
    Collector("metrics", "API server metrics", server.collect_metrics, min_interval=_MINUTES_5),
    Collector("discovery", "Served APIs", server.collect_discovery, min_interval=_MINUTES_5),
    Collector("clusterversion", "ClusterVersion", openshift.collect_upgradeable),
    Collector("admingates", "Admin gates", openshift.collect_gates),
    Collector(
        "storedobjects",
        "Stored objects",
        manifests.collect_objects,
        min_interval=_HOUR,
        namespaced=True,
    ),
    Collector("crds", "CRDs", manifests.collect_crds, min_interval=_HOUR, may_be_denied=True),
    Collector(
        "helmreleases",
        "Helm releases",
        manifests.collect_releases,
        min_interval=_HOUR,
        namespaced=True,
    ),
]

_CRD_VERSIONS = dict.fromkeys(
    ["name", "served", "storage", "deprecated", "deprecationWarning"], True
)
# These kinds are polled into the shared store. Each has its fields, and a test of which to keep.
STORED: dict[Kind, tuple[Object, Callable[[Object], object]]] = {
    CLUSTER_VERSION: ({"status": CONDITIONS}, bool),
    CRD: (
        {"spec": {"group": True, "names": {"plural": True}, "versions": _CRD_VERSIONS}},
        deprecated_versions,
    ),
}

_WRITTEN = {
    (api.group, removal.kind, api.resource)
    for api, removal in REMOVALS.items()
    if removal.kind in WRITTEN_KINDS
}


def _state(source: str, *fields: Any, **options: Any) -> FileKind:
    """Declare a kind that shows only the present state, in which a poll outranks a file."""
    return FileKind(*fields, source=source, is_state=True, **options)


FILE_KINDS = [
    FileKind(
        "apiserver.openshift.io",
        "APIRequestCount",
        "apirequestcounts",
        store_request_counts,
        newest=last_written,
        needs_date=True,
        source="apirequestcounts",
        resembles=lambda item: (
            isinstance(status := item.get("status"), dict) and "last24h" in status
        ),
    ),
    _state(
        "clusterversion",
        "config.openshift.io",
        "ClusterVersion",
        "clusterversions",
        store_upgradeable,
    ),
    _state(
        "admingates",
        "",
        "ConfigMap",
        "configmaps",
        store_gates,
        namespaces=tuple(GATE_MAPS.values()),
    ),
    _state("crds", CRD.group, CRD.name, CRD.plural, store_crds),
    *(_state("storedobjects", *names, store_objects) for names in sorted(_WRITTEN)),
]

LOG_KINDS = [
    LogKind("Audit requests", is_audit_log, scan_audit_log),
    LogKind("Pages of /metrics", is_saved_metrics, scan_saved_metrics, needs_date=True),
]
