"""This registers the kubelet subject, its checker, and the fields of the objects that it needs."""

from django.apps import AppConfig


class KubeletApp(AppConfig):
    name = "collectors.kubelet"

    def ready(self) -> None:
        from collectors.clusters.signals import cluster_retired
        from collectors.kubelet import judge, sources, store
        from collectors.kubelet.checker.registration import CHECKER
        from collectors.manifests.checkers import checkers
        from collectors.objects.fields import need
        from collectors.subjects.registry import Subject, register

        for kind, fields in sources.FIELDS.items():
            need(kind, fields)
        cluster_retired.connect(store.delete_rows)
        checkers["kubelet"] = CHECKER
        register(
            Subject(
                name="kubelet",
                title="Kubelet",
                column="Kubelet configs",
                position=40,
                judge=judge.judge,
                collectors=[sources.SOURCE, sources.NODES, sources.FEATURE_GATES],
                also_reads=["version"],
                file_kinds=sources.FILE_KINDS,
            )
        )
