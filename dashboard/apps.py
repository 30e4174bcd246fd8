"""This is the dashboard's Django app, which holds the users and their API tokens."""

import gc

from django.apps import AppConfig


class DashboardConfig(AppConfig):
    name = "dashboard"
    verbose_name = "Access"

    def ready(self) -> None:
        from collectors.clusters.models.connection_test import sweep_connection_tests
        from collectors.subjects import registry
        from dashboard.access.models import sweep_sessions

        # Decoding a page makes objects by the hundred thousand, and none of them in a cycle. At
        # the default threshold, looking for cycles takes a sixth of a hub's first poll.
        gc.set_threshold(50_000)
        # Without this, Python searches every loaded module for cycles as a command exits.
        gc.freeze()
        registry.sweepers.extend([sweep_sessions, sweep_connection_tests])
