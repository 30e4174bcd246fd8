"""`serve` runs the worker and beat here, in one process that shares Celery's in-memory broker."""

import os
import signal
import sys
import threading
import warnings

import django
from celery.beat import Service
from celery.exceptions import SecurityWarning

from collectors.celery import app


def _die_with_parent() -> None:
    """The parent holds standard input open, so it ends when the parent does, however that is.

    Stopping mid-poll is safe: a cursor is only ever committed with the rows that it covers.
    """
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    django.setup()
    # Its advice is to pass --uid, which `serve` doesn't have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    beat = Service(app, scheduler_cls=app.conf.beat_scheduler)
    threading.Thread(target=beat.start, daemon=True).start()
    app.worker_main(
        ["--quiet", "worker", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    )


if __name__ == "__main__":
    main()
