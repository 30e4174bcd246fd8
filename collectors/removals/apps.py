"""This module registers the removals subject, with its sources, files, judge and retention."""

from django.apps import AppConfig


class RemovalsConfig(AppConfig):
    name = "collectors.removals"

    def ready(self) -> None:
        from collectors.manifests.checkers import checkers
        from collectors.objects.fields import need
        from collectors.removals import judge, lint, prune, sources
        from collectors.subjects.registry import Subject, register

        for kind, (fields, only) in sources.STORED.items():
            need(kind, fields, only)
        checkers["removals"] = lint.CHECKER
        register(
            Subject(
                name="removals",
                title="Removals",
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
