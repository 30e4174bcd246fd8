"""This declares the sources that the checklist adds, and which source reads each of its kinds."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from collectors.api.errors import Forbidden
from collectors.api.polling import Collector, Poll
from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object
from collectors.formats.labels import is_dns_name
from collectors.kubelet import sources as kubelet
from collectors.objects.fields import cut_down
from collectors.objects.kinds import CLUSTER_VERSION, CRD, Kind
from collectors.objects.load import load_objects
from collectors.objects.sources import file_kind, poll_kinds
from collectors.objects.store import replace_from_poll, store_from_file
from collectors.subjects.file_kinds import Tally
from collectors.upgrades import backends, kinds
from collectors.upgrades.kinds import MUTATING, POD, SERVICE, SLICE, VALIDATING

_MINUTES_5, _HOUR = 300, 3600


def _poll_webhooks(poll: Poll) -> None:
    poll_kinds([VALIDATING, MUTATING], poll)
    _poll_backends(poll)


def on_kind_polled(kind: Kind, poll: Poll, **_: Any) -> None:
    """A CRD may name a conversion webhook. If its Service is denied, `webhooks` says so."""
    if kind is CRD:
        with suppress(Forbidden):
            _poll_backends(poll)


def _poll_backends(poll: Poll) -> None:
    """Only the Services behind webhooks are read, as a cluster can have thousands of others."""
    stored = load_objects([poll.cluster], [VALIDATING, MUTATING, CRD])[poll.cluster.pk]
    webhooks = backends.fail_closed([*stored[VALIDATING].items, *stored[MUTATING].items])
    wanted = [backends.backend_of(webhook.get("clientConfig")) for _, webhook in webhooks]
    wanted += map(backends.conversion_backend, stored[CRD].items)
    services: list[Object] = []
    slices: list[Object] = []
    for namespace, name in sorted({backend[:2] for backend in wanted if backend}):
        found = []
        # No Service has any other name, and such a name would change a selector's meaning.
        if is_dns_name(namespace) and is_dns_name(name) and len(name) <= 63:
            found = _list(SERVICE, poll, namespace, fieldSelector=f"metadata.name={name}")
        if found:
            slices += _list(
                SLICE, poll, namespace, labelSelector=f"{backends.SERVICE_LABEL}={name}"
            )
        missing = {"metadata": {"namespace": namespace, "name": name}, backends.IS_MISSING: True}
        services += found or [missing]
    # The two kinds must agree, so they are written as one. Two sources write them, so neither can
    # tell from its own last poll that they are unchanged.
    with poll.commit(changes_data=False):
        for kind, objects in ((SLICE, slices), (SERVICE, services)):
            if replace_from_poll(kind, poll.cluster, objects, poll.started):
                poll.note_change()


def _list(kind: Kind, poll: Poll, namespace: str, **query: str) -> list[Object]:
    resource = poll.client.find(kind.group, kind.plural)
    return [cut_down(kind, item) for item in poll.client.objects(resource, namespace, **query)]


def _store_pods(cluster: Cluster, pods: Sequence[Object], captured_at: datetime) -> Tally:
    """No poll would ever correct a live cluster's pods."""
    if cluster.is_snapshot:
        return store_from_file(POD, cluster, pods, captured_at)
    return Tally(skipped=Counter({"Pods are kept only for a snapshot": len(pods)}))


_KINDS = {
    "budgets": [kinds.BUDGET],
    "webhooks": [VALIDATING, MUTATING, SERVICE, SLICE],
    "apiservices": [kinds.API_SERVICE],
    "nodeplugins": [kinds.KUBE_PROXY, kinds.KUBE_PROXY_CONFIG, kinds.VOLUME],
    "clusteroperators": [kinds.OPERATOR],
    "olm": [kinds.CSV, kinds.SUBSCRIPTION],
    "settings": [kinds.NETWORK, kinds.NODE_CONFIG, kinds.CLOUD_CREDENTIAL, kinds.HEALTH_CHECK],
}


def _source(name: str, title: str, seconds: int, **options: Any) -> Collector:
    collect = options.pop("collect", partial(poll_kinds, _KINDS[name]))
    return Collector(name, title, collect, min_interval=seconds, may_be_denied=True, **options)


SOURCES = [
    _source("budgets", "Disruption budgets", _MINUTES_5, namespaced=True),
    _source("webhooks", "Webhooks", _MINUTES_5, collect=_poll_webhooks),
    _source("apiservices", "API services", _MINUTES_5),
    _source("nodeplugins", "kube-proxy and volumes", _HOUR),
    _source("clusteroperators", "Cluster operators", 0),
    _source("olm", "OLM operators", _HOUR, namespaced=True),
    _source("settings", "OpenShift settings", _HOUR),
]
_OWN = {kind: name for name, its in _KINDS.items() for kind in its} | {
    kinds.NETWORK_CONFIG: "settings"
}
SOURCE_OF: dict[Kind, str] = {
    **_OWN,
    **{kind: source.name for kind, source in kubelet.SOURCE_OF.items()},
    CLUSTER_VERSION: "clusterversion",
    CRD: "crds",
}
FILE_KINDS = [
    *(file_kind(kind, SOURCE_OF[kind]) for kind in (*_OWN, CLUSTER_VERSION, CRD)),
    replace(file_kind(POD, "budgets"), store=_store_pods, is_state=False, listed=lambda *_: None),
]
