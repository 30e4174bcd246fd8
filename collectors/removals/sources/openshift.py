"""This polls OpenShift's APIRequestCounts, Upgradeable condition and admin gates."""

from functools import partial

from collectors.api.errors import NotFound, NotInstalled
from collectors.api.polling import Poll
from collectors.api.resources import Resource
from collectors.formats.decoding import Object
from collectors.objects.kinds import CLUSTER_VERSION
from collectors.objects.sources import poll_kind
from collectors.removals.models import Watched
from collectors.removals.parse.gates import GATE_MAPS
from collectors.removals.parse.request_counts import oldest_covered
from collectors.removals.sources.traffic import storing_traffic
from collectors.removals.store.facts import store_gates, store_upgradeable
from collectors.removals.store.request_counts import store_request_counts
from collectors.removals.usage import TrafficSource

CONFIG_MAPS = Resource("", "v1", "configmaps", "ConfigMap", namespaced=True)


def collect_counts(poll: Poll) -> None:
    resource = poll.client.find("apiserver.openshift.io", "apirequestcounts")
    objects = list(poll.client.objects(resource, limit=100))
    remembered = oldest_covered(poll.started)
    with storing_traffic(poll, TrafficSource.REQUEST_COUNTS):
        watched = Watched.objects.filter(cluster=poll.cluster, source=TrafficSource.REQUEST_COUNTS)
        last = watched.order_by("end").last()
        if objects and last and last.end < remembered:
            poll.record_gap(last.end, remembered, "APIRequestCount remembers only a day.")
        store_request_counts(poll.cluster, objects, poll.started, whole=True)


def collect_upgradeable(poll: Poll) -> None:
    _cluster_versions(poll)
    objects = poll_kind(CLUSTER_VERSION, poll)
    store = partial(store_upgradeable, poll.cluster, objects, poll.started)
    poll.store_if_changed("upgradeable", objects, lambda: store().stored)


def collect_gates(poll: Poll) -> None:
    _cluster_versions(poll)
    objects = [_config_map(poll, namespace, name) for name, namespace in GATE_MAPS.items()]
    store = partial(store_gates, poll.cluster, objects, poll.started)
    poll.store_if_changed("gates", objects, lambda: store().stored)


def _cluster_versions(poll: Poll) -> Resource:
    try:
        return poll.client.find("config.openshift.io", "clusterversions")
    except NotInstalled:
        raise NotInstalled("Only OpenShift has this.") from None


def _config_map(poll: Poll, namespace: str, name: str) -> Object:
    try:
        return poll.client.get(CONFIG_MAPS.path(namespace, name))
    except NotFound:
        return {"metadata": {"namespace": namespace, "name": name}}
