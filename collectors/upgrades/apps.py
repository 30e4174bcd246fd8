"""This registers the upgrades subject, and the fields of the objects that its checks need."""

from django.apps import AppConfig


class UpgradesConfig(AppConfig):
    name = "collectors.upgrades"

    def ready(self) -> None:
        from collectors.clusters.trust import HUB_CLUSTERS, ON_HUB
        from collectors.objects.fields import need
        from collectors.objects.sources import kind_polled
        from collectors.subjects.registry import Subject, register, subjects
        from collectors.upgrades import fields, judge, sources

        for kind, wanted in fields.FIELDS.items():
            need(kind, wanted, fields.FILTERS.get(kind, lambda item: True))
        kind_polled.connect(sources.on_kind_polled)
        removals = subjects["removals"]
        register(
            Subject(
                name="upgrades",
                title="Upgrades",
                column="Next upgrade",
                position=15,
                judge=judge.judge,
                collectors=sources.SOURCES,
                also_reads={
                    "version",
                    ON_HUB + HUB_CLUSTERS,
                    *removals.sources,
                    *sources.SOURCE_OF.values(),
                },
                settings=removals.settings,
                file_kinds=sources.FILE_KINDS,
            )
        )
