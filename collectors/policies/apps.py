from django.apps import AppConfig

from collectors import registry


class PoliciesConfig(AppConfig):
    name = "collectors.policies"

    def ready(self) -> None:
        from collectors.policies.kinds import FILE_KINDS
        from collectors.policies.prune import prune
        from collectors.policies.sources import SOURCES

        registry.register(*SOURCES, *FILE_KINDS, prune)
