from django.apps import AppConfig

from collectors import registry


class DashboardConfig(AppConfig):
    name = "dashboard"
    verbose_name = "Access"

    def ready(self) -> None:
        from dashboard.access.models import sweep_sessions

        registry.register(registry.Sweeper(sweep_sessions))
