"""This app registers the fleet file's first section. Other apps add their own."""

from django.apps import AppConfig


class FleetConfig(AppConfig):
    name = "collectors.fleet"

    def ready(self) -> None:
        from collectors.fleet.apply_clusters import apply_clusters
        from collectors.fleet.read_clusters import read_cluster
        from collectors.fleet.sections import Section, add_section

        add_section(Section("clusters", read=read_cluster, apply=apply_clusters))
