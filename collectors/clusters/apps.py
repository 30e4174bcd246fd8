from django.apps import AppConfig

from collectors import registry


class ClustersConfig(AppConfig):
    name = "collectors.clusters"

    def ready(self) -> None:
        from collectors.clusters import upkeep, version

        registry.register(version.SOURCE, version.FILE_KIND, upkeep.prune_gaps_and_upgrades)
