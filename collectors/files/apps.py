from django.apps import AppConfig


class FilesConfig(AppConfig):
    name = "collectors.files"

    def ready(self) -> None:
        from collectors.files import uploads
        from collectors.files.models import Upload
        from collectors.subjects import registry

        Upload.set_runner(uploads.read_upload)
        registry.sweepers.append(uploads.sweep)
