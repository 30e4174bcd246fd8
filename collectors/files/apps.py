from django.apps import AppConfig

from collectors import registry


class FilesConfig(AppConfig):
    name = "collectors.files"

    def ready(self) -> None:
        from collectors.files import uploads

        registry.register(registry.Sweeper(uploads.sweep))
