"""This app registers the events subject."""

from django.apps import AppConfig


class EventsConfig(AppConfig):
    name = "collectors.events"

    def ready(self) -> None:
        from collectors.events import judge, prune, regroup, sources
        from collectors.subjects.registry import Subject, register

        register(
            Subject(
                name="events",
                title="Events",
                column="Warnings, last hour",
                position=10,
                judge=judge.judge,
                has_findings=False,
                collectors=[sources.SOURCE],
                file_kinds=sources.FILE_KINDS,
                pruners=[prune.prune_events],
                sweepers=[prune.enforce_cap, regroup.regroup_events, prune.sweep_unused],
            )
        )
