"""This module restarts the embedded worker whenever it ends, for as long as `serve` runs."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker() -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_supervise, args=[stop])
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _supervise(stop: threading.Event) -> None:
    pause = 1
    while not stop.is_set():
        started = time.monotonic()
        # The worker has a process group of its own, so that its exec plugins end with it.
        command = [sys.executable, "-P", "-m", "collectors.jobs.embedded"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
            while worker.poll() is None and not stop.wait(0.2):
                pass
            with suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)
        if not stop.is_set():
            pause = 1 if time.monotonic() - started > 30 else min(2 * pause, 15)
            log.error("The worker ended with %s. It restarts in %s s.", worker.returncode, pause)
            stop.wait(pause)
