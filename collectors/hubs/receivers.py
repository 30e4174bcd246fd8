"""These signal receivers pass a hub's changes on to its clusters, and theirs on to the hub."""

from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from collectors.clusters import signals
from collectors.clusters.models import Cluster, Source, State
from collectors.findings.validity import mark_changed_on_hub
from collectors.hubs import proxy
from collectors.hubs.blame import SHARED_FAILURES
from collectors.hubs.configuring import configure, settings_of
from collectors.hubs.models import Member


@receiver(signals.source_state_changed)
def _tell_managed_clusters(sender: Cluster, sources: list[str], **_: Any) -> None:
    mark_changed_on_hub(Cluster.objects.filter(hub=sender), *sources)


@receiver(post_save, sender=Cluster)
def _on_cluster_saved(instance: Cluster, **_: Any) -> None:
    """It may be a hub that was paused or resumed."""
    mark_changed_on_hub(Cluster.objects.filter(hub=instance))


@receiver(signals.source_state_saved)
def _tell_hub(sender: Cluster, **_: Any) -> None:
    """When a cluster behind a proxy fails or recovers, its hub reads the tokens again at once."""
    if sender.access != Cluster.Access.PROXY or sender.hub is None:
        return
    is_failing = sender.sources.filter(outcome__in=SHARED_FAILURES).exists()
    is_blamed = Member.objects.filter(pk=sender.pk, is_at_fault=True).exists()
    blames_proxy = Source.objects.filter(
        cluster=sender.hub, name=proxy.SOURCE.name, outcome=State.ERROR
    )
    if is_failing != is_blamed or blames_proxy.exists():
        sender.hub.poll_soon(proxy.SOURCE.name)


@receiver(signals.cluster_retired)
def _on_cluster_retired(sender: Cluster, **_: Any) -> None:
    Member.objects.filter(pk=sender.pk).delete()
    if settings_of(sender):
        configure(sender, None)
