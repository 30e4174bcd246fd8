"""The Celery app. Its one task runs a job that the database says is due."""

import logging
import os
import resource
from contextlib import suppress
from typing import Any

from celery import Celery, signals
from django.apps import apps
from django.db import InterfaceError, OperationalError

from collectors.storage import database

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dashboard.settings")

log = logging.getLogger(__name__)

app = Celery("watchkeeper")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task(name="watchkeeper.run_job")
def run_job(model: str, pk: int) -> None:
    """Arguments name a row and nothing more, so no secret passes through the broker."""
    try:
        apps.get_model(model).run_if_due(pk)
    except (OperationalError, InterfaceError) as error:
        # The row is still due, so beat enqueues it again.
        log.warning("%s %s is put off, as the database failed: %s", model, pk, error)
        database.reconnect()
    finally:
        database.release_connection()


@signals.worker_init.connect
@signals.beat_init.connect
def _share_connections(**_: Any) -> None:
    database.share_connections()


@signals.worker_init.connect
def _allow_more_sockets(**_: Any) -> None:
    """A worker keeps several sockets for each cluster, and the usual limit is 1,024 open files."""
    current, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS allows fewer than it says.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(current, min(most, 65_536)), most))


@signals.setup_logging.connect
def _keep_logging(**_: Any) -> None:
    """Having a receiver stops Celery from replacing the handlers that escape clusters' text."""
