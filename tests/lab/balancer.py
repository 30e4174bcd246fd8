"""A second API server on a lab server's etcd, and a TCP load balancer in front of the two."""

import selectors
import socket
import threading
from contextlib import contextmanager, suppress
from copy import copy
from itertools import cycle
from socketserver import BaseRequestHandler, ThreadingTCPServer

from tests.lab.processes import Process, free_port


@contextmanager
def replica_of(kube, folder, flags=()):
    """Run another API server with the same etcd, certificates and accounts."""
    replica = copy(kube)
    replica.port = free_port()
    replica.url = f"https://127.0.0.1:{replica.port}"
    command = [word for word in kube.apiserver.command if not word.startswith("--secure-port=")]
    command += [f"--secure-port={replica.port}", *flags]
    replica.apiserver = Process(command, folder / "replica.log")
    try:
        replica.wait_until_ready()
        yield replica
    finally:
        replica.apiserver.stop()


class Balancer(ThreadingTCPServer):
    """Gives each new connection to the next server that accepts it, and never looks inside."""

    daemon_threads = True

    def __init__(self, *servers):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.ports, self.used = cycle([server.port for server in servers]), []
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self.ca_file, self.reader_token = servers[0].ca_file, servers[0].reader_token
        self.size = len(servers)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def connect_to_next(self):
        for _ in range(self.size):
            port = next(self.ports)
            with suppress(ConnectionRefusedError):
                backend = socket.create_connection(("127.0.0.1", port))
                self.used.append(port)
                return backend
        raise ConnectionRefusedError


class _Relay(BaseRequestHandler):
    def handle(self):
        with (
            suppress(OSError),
            self.server.connect_to_next() as backend,
            selectors.DefaultSelector() as ends,
        ):
            ends.register(backend, selectors.EVENT_READ, self.request)
            ends.register(self.request, selectors.EVENT_READ, backend)
            while True:
                for ready, _ in ends.select():
                    if not (data := ready.fileobj.recv(65_536)):
                        return
                    ready.data.sendall(data)
