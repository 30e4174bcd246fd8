from django.apps import AppConfig

from collectors import registry


class KubeletApp(AppConfig):
    name = "collectors.kubelet"

    def ready(self) -> None:
        from collectors.kubelet import sources

        registry.register(sources.SOURCE, *sources.FILE_KINDS)
