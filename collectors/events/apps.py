from django.apps import AppConfig

from collectors import registry


class EventsConfig(AppConfig):
    name = "collectors.events"

    def ready(self) -> None:
        from collectors.events import prune, sources

        registry.register(
            sources.SOURCE,
            *sources.FILE_KINDS,
            prune.prune_events,
            registry.Sweeper(prune.enforce_cap),
            registry.Sweeper(prune.sweep_unused),
        )
