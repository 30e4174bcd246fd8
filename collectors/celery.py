"""The Celery app. Its one task runs a job that the database says is due."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dashboard.settings")

app = Celery("watchkeeper")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task(name="watchkeeper.run_job")
def run_job(model: str, pk: int) -> None:
    """Arguments name a row and nothing more, so no secret passes through the broker."""
    from django.apps import apps

    apps.get_model(model).run_if_due(pk)
