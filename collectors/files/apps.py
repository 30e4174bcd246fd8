"""This app runs uploads as jobs, and adds their cleaning up to the upkeep."""

from django.apps import AppConfig


class FilesConfig(AppConfig):
    name = "collectors.files"

    def ready(self) -> None:
        from collectors.files import incomplete_reads, uploads
        from collectors.files.models import Upload
        from collectors.subjects import registry

        Upload.set_runner(uploads.read_upload)
        registry.sweepers.append(uploads.sweep)
        registry.pruners.append(incomplete_reads.prune_lapsed)
