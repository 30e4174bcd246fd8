from django.apps import AppConfig

from collectors import registry


class RemovalsConfig(AppConfig):
    name = "collectors.removals"

    def ready(self) -> None:
        from collectors.removals import prune, sources

        registry.register(*sources.SOURCES, *sources.FILE_KINDS, sources.AUDIT_LOG, *prune.PRUNERS)
