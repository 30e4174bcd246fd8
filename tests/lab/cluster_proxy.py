"""nginx stands in for a hub's cluster proxy: it passes /CLUSTER/PATH on to that cluster."""

import socket
from contextlib import suppress

from tests.lab.processes import Process, free_port
from tests.lab.programs import conda_package

_CONFIG = """
user root; daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  log_format tokens '$uri $http_authorization';
  access_log access.log tokens;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  scgi_temp_path tmp; uwsgi_temp_path tmp;
  proxy_buffering off; proxy_http_version 1.1;
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate {certificate}; ssl_certificate_key {key};
    {locations}
    location / {{ {otherwise}; }}
  }}
}}
"""
_NO_AGENT = "return 502 'proxy to anp-proxy-server failed because no agent is available'"


class ClusterProxy:
    """It has the hub's own certificate. A cluster that has no route gets the real proxy's 502."""

    def __init__(self, folder, hub):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.ca_file, self.port, self.process = folder, hub.ca_file, free_port(), None
        self.url = f"https://127.0.0.1:{self.port}"

    def route(self, otherwise=_NO_AGENT, **servers):
        """Start afresh, with a route to each of these lab servers under its cluster's name."""
        self.close()
        routes = (f"location /{name}/ {{ proxy_pass {it.url}/; }}" for name, it in servers.items())
        (config := self.folder / "nginx.conf").write_text(
            _CONFIG.format(
                port=self.port,
                otherwise=otherwise,
                certificate=self.ca_file,
                key=self.ca_file.with_suffix(".key"),
                locations="\n".join(routes),
            )
        )
        nginx = conda_package("nginx") / "sbin" / "nginx"
        command = [nginx, "-p", self.folder, "-c", config, "-e", "stderr"]
        self.process = Process(command, self.folder / "nginx.log")
        self.process.wait_until(self._is_listening)

    def close(self):
        if self.process:
            self.process.stop()

    def tokens_by_cluster(self):
        """Return the tokens that have been sent so far."""
        seen = {}
        for line in (self.folder / "access.log").read_text().splitlines():
            seen.setdefault(line.split("/")[1], set()).add(line.rpartition(" ")[2])
        return seen

    def _is_listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
