"""These signal receivers keep the assessments in step with what happens to their clusters."""

from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from collectors.clusters import signals
from collectors.clusters.models import Cluster
from collectors.findings.assessing import assess_cluster
from collectors.findings.validity import mark_changed, mark_outdated, subjects_reading


@receiver(signals.source_data_changed)
def _on_data_changed(sender: Cluster, source: str, **_: Any) -> None:
    mark_changed(sender, source)


@receiver(signals.source_state_changed)
def _on_state_changed(sender: Cluster, sources: list[str], **_: Any) -> None:
    """Lists count and sort by the stored trust, so the very next page must assess it again."""
    mark_outdated([sender], *{name for source in sources for name in subjects_reading(source)})


@receiver(signals.poll_finished)
def _on_poll_finished(sender: Cluster, **_: Any) -> None:
    assess_cluster(sender)


@receiver(post_save, sender=Cluster)
def _on_cluster_saved(instance: Cluster, **_: Any) -> None:
    mark_outdated([instance])


@receiver(signals.cluster_retired)
def _on_cluster_retired(sender: Cluster, **_: Any) -> None:
    """Delete its answers at once, so that no list has to filter out deleted clusters."""
    sender.assessments.all().delete()
    sender.findings.all().delete()
