"""Keeps changing events on a lab server, and remembers what it wrote."""

import threading
from datetime import UTC, datetime
from itertools import count

from tests.events.fixtures import event


class Writer(threading.Thread):
    def __init__(self, kube):
        super().__init__(daemon=True)
        self.kube, self.written, self.done = kube, {}, threading.Event()

    def run(self):
        path = "/api/v1/namespaces/default/events"
        first = datetime.now(UTC)  # or retention would delete them
        for step in count():
            if self.done.wait(0.1):
                return
            # Two steps in three repeat an older event.
            name = f"written.{step // 3 if step % 3 == 0 else step // 6}"
            times = self.written.get(name, (0,))[0] + 1
            item = event(
                name,
                first=first,
                last=datetime.now(UTC),
                count=times,
                message=f"Step {step} of the writer",
            )
            if times == 1:
                self.kube.call("POST", path, item)
            else:
                self.kube.call("PATCH", f"{path}/{name}", item)
            self.written[name] = times, item["message"]

    def stop(self):
        assert self.is_alive()
        self.done.set()
        self.join()
