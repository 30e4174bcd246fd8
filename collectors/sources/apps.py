"""This app registers the `sources` subject, and the jobs that poll and tidy clusters."""

from django.apps import AppConfig


class SourcesConfig(AppConfig):
    name = "collectors.sources"

    def ready(self) -> None:
        from collectors.api.try_connection import try_connection
        from collectors.api.visiting import run_visit
        from collectors.clusters.models import ConnectionTest, Upkeep, Visit
        from collectors.clusters.source_kinds import SOURCE_KINDS
        from collectors.hubs import listing, proxy
        from collectors.sources import judge, prune, version
        from collectors.subjects.registry import Subject, register
        from collectors.subjects.upkeep import run_upkeep

        Visit.set_runner(run_visit)
        ConnectionTest.set_runner(try_connection)
        Upkeep.set_runner(run_upkeep)
        register(
            Subject(
                name="sources",
                title="Sources",
                column="Collection",
                position=0,
                judge=judge.judge,
                collectors=[version.SOURCE, listing.SOURCE, proxy.SOURCE],
                also_reads=SOURCE_KINDS.keys(),
                file_kinds=[version.FILE_KIND],
                pruners=[prune.prune_gaps_and_upgrades],
            )
        )
