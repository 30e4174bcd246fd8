"""This app links the sample clusters to the sample hub, in whatever order they are read."""

from django.apps import AppConfig


class SamplesConfig(AppConfig):
    name = "collectors.samples"

    def ready(self) -> None:
        from django.db.models.signals import post_save

        from collectors.clusters.models import Cluster
        from collectors.samples.hub import link_to_hub

        post_save.connect(link_to_hub, sender=Cluster)
