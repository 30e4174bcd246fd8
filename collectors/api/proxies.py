"""The proxy for a cluster is chosen here, by the same rules as kubectl's."""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import SplitResult, urlsplit

from collectors.api.errors import PollError
from collectors.clusters.kubeconfig import Context
from collectors.formats.decoding import text_at

_ALWAYS_DIRECT = "localhost,127.0.0.0/8,::1"
_PORTS = {"http": 80, "https": 443}


def proxy_for(context: Context) -> SplitResult | None:
    """Return the context's own proxy, or else the environment's, or None to connect directly."""
    try:
        url = text_at(context.cluster, "proxy-url") or _from_environment(urlsplit(context.server))
        proxy = urlsplit(url if "://" in url else f"http://{url}")
        proxy.port  # noqa: B018 - Reading the port checks it.
    except ValueError:
        raise PollError("The URL of the server or of its proxy is malformed.") from None
    if url and proxy.scheme not in _PORTS:
        raise PollError("Only http and https proxies are supported.")
    return proxy if url else None


def _from_environment(server: SplitResult) -> str:
    host, port = server.hostname or "", server.port or _PORTS[server.scheme]
    rules = f"{_ALWAYS_DIRECT},{_variable('NO_PROXY')}".lower().split(",")
    if any(_matches(rule.strip(), host, port) for rule in rules):
        return ""
    return _variable(f"{server.scheme.upper()}_PROXY")


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _matches(rule: str, host: str, port: int) -> bool:
    """A rule of NO_PROXY is `*`, a network, or an address or domain that may have a port."""
    if rule == "*":
        return True
    for name in (rule, rule.removesuffix(f":{port}").strip("[]")):
        with suppress(ValueError):
            if ip_address(host) in ip_network(name, strict=False):
                return True
        # A domain covers its subdomains. With a leading `.` or `*.`, it doesn't cover itself.
        if name and (host == name or host.endswith("." + name.removeprefix("*").lstrip("."))):
            return True
    return False
