"""This module registers policy compliance as a subject."""

from django.apps import AppConfig
from django.db.models.signals import pre_delete


class PoliciesConfig(AppConfig):
    name = "collectors.policies"

    def ready(self) -> None:
        from collectors.clusters.models import Cluster
        from collectors.clusters.signals import cluster_retired
        from collectors.policies import from_hub, judge, kinds, prune, sources
        from collectors.policies.auditing import audited
        from collectors.policies.rollups.groups import on_cluster_removed
        from collectors.subjects.registry import Subject, register

        cluster_retired.connect(on_cluster_removed)
        pre_delete.connect(on_cluster_removed, sender=Cluster)
        register(
            Subject(
                name="policies",
                title="Policies",
                column="Policies",
                position=30,
                judge=judge.judge,
                collectors=list(map(audited, sources.SOURCES)),
                also_reads=["version", *from_hub.HUB_SOURCES],
                settings=["EPISODE_THRESHOLDS"],
                file_kinds=kinds.FILE_KINDS,
                pruners=[prune.prune],
                sweepers=[prune.sweep_rollups],
            )
        )
