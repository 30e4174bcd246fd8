"""Starts servers as child processes, finds ports for them, and waits for things to happen."""

import inspect
import random
import socket
import subprocess
import time
from contextlib import suppress

# These lie below the ports that the kernel gives to outgoing connections. One of those could take
# a server's port before the server has started, or while a test has stopped it.
PORTS = range(20_000, 32_768)
_reservations = []


def free_port():
    """Return a TCP port that is free. Its UDP twin stays bound, to keep other test runs off it."""
    for port in random.SystemRandom().sample(PORTS, 100):
        with (
            suppress(OSError),
            socket.socket(type=socket.SOCK_DGRAM) as twin,
            socket.create_server(("127.0.0.1", port)),
        ):
            twin.bind(("127.0.0.1", port))
            _reservations.append(twin.dup())
            return port
    raise OSError("There is no free port.")


def wait_for(check, seconds=90, what=None):
    """Return the first true result of `check`. The limit is for a hang, and measures nothing."""
    __tracebackhide__ = True
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up after {seconds} s of waiting for {what or _name(check)}")
        time.sleep(0.1)
    return result


def _name(check):
    return inspect.getsource(check).strip() if check.__name__ == "<lambda>" else check.__name__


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

    def wait_until(self, check, what=None):
        """Wait as `wait_for` does, but fail at once if the server ends."""

        def ready():
            assert self.child.poll() is None, f"{self.command[0]} ended:\n{self.output[-3000:]}"
            return check()

        return wait_for(ready, what=f"{what or 'the server to start'} (see {self.log})")

    @property
    def output(self):
        return self.log.read_text(errors="replace")
