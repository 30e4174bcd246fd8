import socket
import subprocess
import time


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(check, seconds=90, what=None):
    """The first truthy result of `check`. The limit is for a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what or check}")
        time.sleep(0.1)
    return result


class Process:
    """A server that logs to a file, and can be stopped and started again."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], log, options
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )

    def stop(self):
        self.child.kill()
        self.child.wait()

    def wait_until(self, check):
        def ready():
            assert self.child.poll() is None, f"{self.command[0]} ended:\n{self.output[-3000:]}"
            return check()

        return wait_for(ready, what=self.command[0])

    @property
    def output(self):
        return self.log.read_text(errors="replace")
