"""This registers the health subject, and the fields of the objects that it needs."""

from django.apps import AppConfig


class HealthConfig(AppConfig):
    name = "collectors.health"

    def ready(self) -> None:
        from collectors.clusters.signals import cluster_rewritten
        from collectors.health import alerts, gaps, judge, recording, sources
        from collectors.objects.fields import need
        from collectors.objects.sources import versions_read
        from collectors.subjects.registry import Subject, register

        for kind, fields in sources.FIELDS.items():
            need(kind, fields)
        versions_read.connect(recording.on_versions_read)
        cluster_rewritten.connect(gaps.on_cluster_rewritten)
        register(
            Subject(
                name="health",
                title="Health",
                column="Health",
                position=5,
                judge=judge.judge,
                collectors=[sources.PODS],
                also_reads={"version", *sources.SOURCE_OF.values()},
                file_kinds=sources.FILE_KINDS,
                log_kinds=[alerts.LOG_KIND],
            )
        )
