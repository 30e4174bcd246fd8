"""This module registers the removals subject, with its sources, files, judge and retention."""

from django.apps import AppConfig


class RemovalsConfig(AppConfig):
    name = "collectors.removals"

    def ready(self) -> None:
        from collectors.removals import judge, prune, sources
        from collectors.subjects.registry import Subject, register

        register(
            Subject(
                name="removals",
                title="Removals",
                column="Next upgrade",
                position=20,
                judge=judge.judge,
                collectors=sources.SOURCES,
                also_reads=["version"],
                settings=["LOOK_BACK", "MIN_COVERAGE"],
                file_kinds=sources.FILE_KINDS,
                log_kinds=sources.LOG_KINDS,
                pruners=prune.PRUNERS,
            )
        )
