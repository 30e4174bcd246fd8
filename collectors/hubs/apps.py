"""This app holds the hubs' discovery settings. The `sources` subject registers its two sources."""

from django.apps import AppConfig


class HubsConfig(AppConfig):
    name = "collectors.hubs"

    def ready(self) -> None:
        from collectors.hubs import receivers  # noqa: F401 - importing them connects them
