"""A real Redis that saves nothing, so a restart loses the queue."""

import redis

from tests.lab.processes import Process, free_port
from tests.lab.programs import program


class Redis:
    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis.from_url(self.url)
        server = program("redis-server", "redis-server")
        command = [server, "--bind", "127.0.0.1", "--port", port, "--save", ""]
        self.process = Process(command, folder / "redis.log", cwd=folder)
        self.process.wait_until(lambda: "Ready to accept" in self.process.output)

    def close(self):
        self.process.stop()
