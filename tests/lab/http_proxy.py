"""A real forward proxy, Tinyproxy, which wants a login and tunnels only to one lab server."""

import shutil
from contextlib import contextmanager

from tests.lab.processes import Process, free_port
from tests.lab.programs import missing

LOGIN = "watcher:s3cr3t"


@contextmanager
def http_proxy(kube, folder):
    """Yield the proxy's process, with its `url`. Its `output` names each tunnel."""
    if not (program := shutil.which("tinyproxy")):
        missing("needs tinyproxy on PATH: apt-get install tinyproxy-bin")
    port, file = free_port(), folder / "tinyproxy.conf"
    settings = ["Listen 127.0.0.1", f"Port {port}", f"ConnectPort {kube.port}", "Timeout 600"]
    file.write_text("\n".join([*settings, f"BasicAuth {LOGIN.replace(':', ' ')}", ""]))
    proxy = Process([program, "-d", "-c", file], folder / "tinyproxy.log")
    proxy.url = f"http://127.0.0.1:{port}"
    try:
        proxy.wait_until(lambda: "Accepting connections" in proxy.output)
        yield proxy
    finally:
        proxy.stop()
