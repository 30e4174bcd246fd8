"""This is the order in which `watchkeeper poll` goes through a fleet that has hubs."""

from collections.abc import Iterator

from django.db.models import Q
from django.utils import timezone

from collectors.api.visiting import poll_now
from collectors.clusters.models import Cluster, ClusterQuerySet, Source
from collectors.findings.assessing import assess_due
from collectors.hubs import proxy


def rounds_of(clusters: ClusterQuerySet) -> Iterator[list[Cluster]]:
    """Yield the clusters in rounds. Poll each round to its end before asking for the next.

    Clusters with their own credentials come first, so that a hub can recognise them by their IDs.
    Those that a hub discovers come last, and so are polled in the same run.
    """
    proxied, hubs = Q(access=Cluster.Access.PROXY), Q(discovery__isnull=False)
    yield list(clusters.exclude(proxied | hubs))
    yield list(clusters.filter(hubs))
    _poll_proxies_that_are_due(clusters.filter(hubs))
    yield list(clusters.filter(proxied))
    _poll_proxies_that_are_due(
        Cluster.objects.filter(pk__in=clusters.filter(proxied).values("hub"))
    )
    assess_due(Cluster.objects.filter(hub__in=clusters) | clusters)


def _poll_proxies_that_are_due(hubs: ClusterQuerySet) -> None:
    due = Source.objects.filter(name=proxy.SOURCE.name, due_at__lte=timezone.now())
    for source in due.filter(cluster__in=hubs.filter(paused=False)):
        poll_now(source)
