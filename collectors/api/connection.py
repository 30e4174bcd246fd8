"""Each cluster's credentials are loaded once into a connection, which is kept between visits."""

import base64
import ssl
import tempfile
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from urllib.parse import SplitResult, unquote_to_bytes

import urllib3
from django.utils import timezone
from kubernetes.client import ApiClient, Configuration
from kubernetes.config import ConfigException
from kubernetes.config.kube_config import KubeConfigLoader

from collectors.api import credentials, sockets
from collectors.api.discovery import Discovery
from collectors.api.errors import PollError
from collectors.api.proxies import proxy_for
from collectors.api.tls import tls_context
from collectors.clusters.kubeconfig import Context, KubeconfigError
from collectors.clusters.models import Cluster
from collectors.clusters.vault import VaultError

USER_AGENT = f"watchkeeper/{version('watchkeeper')}"
# After this time, an exec plugin is run again, and token and certificate files are read again.
KEPT_FOR = timedelta(minutes=5)
# Credentials that name no plugin or file can't change unnoticed.
FIXED_KEPT_FOR = timedelta(hours=1)
RENEWED_BEFORE_EXPIRY = timedelta(minutes=2)
# An API server closes a socket that is idle for 90 s, and a firewall may drop it unannounced.
SOCKETS_KEPT_FOR = timedelta(seconds=85)
# A visit holds at most this many watches open, each on a socket of its own.
MOST_WATCHES = 16
_INLINE_FILES = ("certificate-authority", "client-certificate", "client-key")

# Whoever switched verification off for a cluster knows, and its page says so.
urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)


@dataclass(eq=False)
class Connection:
    cluster_id: int | None
    context: Context
    api: ApiClient
    headers: dict[str, str] = field(repr=False)
    expires: datetime
    tls: ssl.SSLContext
    # Its sockets have been kept for the next visit since this time.
    idle_since: datetime | None = None
    # This is what the last visit discovered. It is used again only if the server confirms it.
    discovery: Discovery = field(default_factory=Discovery, repr=False)

    def redact(self, text: str) -> str:
        """Hide the token in a message, as a server or a proxy may echo it."""
        token = self.headers.get("Authorization", "").partition(" ")[2]
        return text.replace(token, "[token]") if token else text

    def renewed(self) -> "Connection":
        """Return a connection whose credentials were fetched again, and keep it for later polls."""
        return _connect(self.cluster_id, self.context, self)

    def drop_sockets(self) -> None:
        """Make the next request open a new socket. Requests that are under way carry on."""
        self.idle_since = None
        self.api.rest_client.pool_manager.clear()

    def keep_sockets(self) -> None:
        """Keep the sockets for the next visit, unless this process has too many open."""
        if sockets.are_too_many():
            self.drop_sockets()
        else:
            self.idle_since = timezone.now()


_connections: dict[int | None, Connection] = {}
_lock = threading.Lock()


def connection_to(cluster: Cluster) -> Connection:
    """Return the cluster's kept connection, or a new one. An unsaved cluster's is never kept."""
    try:
        context = credentials.context_of(cluster)
    except (KubeconfigError, VaultError) as error:
        raise PollError(str(error)) from None
    with _lock:
        _drop_unused(now := timezone.now())
        kept = _connections.get(cluster.pk)
    if kept is None or kept.context != context:
        return _connect(cluster.pk, context, None)
    kept.idle_since = None
    return kept if kept.expires > now else kept.renewed()


def _drop_unused(now: datetime) -> None:
    long_ago = now - SOCKETS_KEPT_FOR
    for pk, kept in list(_connections.items()):
        if kept.idle_since and kept.idle_since < long_ago:
            kept.drop_sockets()
        if kept.expires < long_ago:
            del _connections[pk]


def _connect(cluster_id: int | None, context: Context, before: Connection | None) -> Connection:
    """If the certificates are still those of the connection `before`, its sockets are kept."""
    resolved, expiry = credentials.run_plugin(context)
    try:
        configuration, tls = _load(resolved)
    except (ConfigException, FileNotFoundError, PermissionError) as error:
        raise PollError(f"The credentials can't be loaded: {error}") from None
    except (ssl.SSLError, ValueError, TypeError, KeyError):
        raise PollError("The credentials hold a malformed certificate, key or field.") from None
    _set_proxy(configuration, proxy_for(context))
    api = ApiClient(configuration)
    pools = api.rest_client.pool_manager
    pools.connection_pool_kw["ssl_context"] = tls
    pools.pool_classes_by_scheme = sockets.POOLS

    expires = timezone.now() + (KEPT_FOR if context.can_renew_credentials else FIXED_KEPT_FOR)
    if expiry:
        expires = min(expires, expiry - RENEWED_BEFORE_EXPIRY)
    connection = Connection(cluster_id, context, api, _headers(configuration), expires, tls)
    if before and before.tls is tls:
        connection.api, connection.discovery = before.api, before.discovery
    if cluster_id is not None:
        with _lock:
            _connections[cluster_id] = connection
    return connection


def _load(context: Context) -> tuple[Configuration, ssl.SSLContext]:
    """The library would leave inline keys in temporary files until exit, so this makes its own."""
    configuration = Configuration(retries=False)
    configuration.connection_pool_maxsize = MOST_WATCHES + 8
    cluster, user = dict(context.cluster), dict(context.user)
    with tempfile.TemporaryDirectory() as scratch:
        for entry in (cluster, user):
            for key in _INLINE_FILES:
                if data := entry.pop(f"{key}-data", None):
                    entry[key] = str(Path(scratch, key))
                    Path(entry[key]).write_bytes(base64.b64decode(data))
        document = Context(cluster, user).as_kubeconfig("it")
        KubeConfigLoader(document, "it").load_and_set(configuration)
        tls = tls_context(configuration)
    configuration.ssl_ca_cert = configuration.cert_file = configuration.key_file = None
    return configuration, tls


def _set_proxy(configuration: Configuration, proxy: SplitResult | None) -> None:
    """This replaces the library's own choice, which doesn't follow kubectl's rules."""
    configuration.proxy, configuration.no_proxy = None, ""
    if proxy:
        login, _, address = proxy.netloc.rpartition("@")
        configuration.proxy = f"{proxy.scheme}://{address}"
        if login:
            encoded = base64.b64encode(unquote_to_bytes(login)).decode()
            configuration.proxy_headers = {"Proxy-Authorization": f"Basic {encoded}"}


def _headers(configuration: Configuration) -> dict[str, str]:
    headers = {"User-Agent": USER_AGENT, "Accept": "application/json, */*"}
    if authorization := configuration.api_key.get("BearerToken", "").strip():
        if not (authorization.isascii() and authorization.isprintable()):
            raise PollError("The token has a line break or another stray character in it.")
        headers["Authorization"] = authorization
    return headers
