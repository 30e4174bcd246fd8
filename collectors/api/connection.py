"""One authenticated connection pool for each cluster, kept between polls."""

import base64
import ssl
import tempfile
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

import urllib3
from django.utils import timezone
from kubernetes.client import ApiClient, Configuration
from kubernetes.config import ConfigException
from kubernetes.config.kube_config import KubeConfigLoader

from collectors.api import credentials, deadline
from collectors.api.errors import PollError
from collectors.clusters.kubeconfig import Context, KubeconfigError
from collectors.clusters.models import Cluster
from collectors.clusters.vault import VaultError

USER_AGENT = f"watchkeeper/{version('watchkeeper')}"
KEPT_FOR = timedelta(minutes=5)  # then token and certificate files are read again
_INLINE_FILES = ("certificate-authority", "client-certificate", "client-key")

# Whoever switched verification off for a cluster knows, and its page says so.
urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)


@dataclass(frozen=True)
class Connection:
    context: Context
    api: ApiClient
    headers: dict[str, str] = field(repr=False)
    expires: datetime

    def redact(self, text: str) -> str:
        """A server or a proxy may echo the token back."""
        token = self.headers.get("Authorization", "").partition(" ")[2]
        return text.replace(token, "[token]") if token else text


_connections: dict[int, Connection] = {}
_lock = threading.Lock()


def connection_to(cluster: Cluster) -> Connection:
    try:
        context = credentials.context_of(cluster)
    except (KubeconfigError, VaultError) as error:
        raise PollError(str(error)) from None
    with _lock:
        now = timezone.now()
        for pk in [pk for pk, kept in _connections.items() if kept.expires <= now]:
            del _connections[pk]
        connection = _connections.get(cluster.pk)
    if connection is None or connection.context != context:
        connection = _connect(context)
        with _lock:
            _connections[cluster.pk] = connection
    return connection


def forget(cluster: Cluster) -> None:
    with _lock:
        _connections.pop(cluster.pk, None)


def _connect(context: Context) -> Connection:
    resolved, expiry = credentials.run_plugin(context)
    try:
        configuration, tls = _load(resolved)
    except (ConfigException, FileNotFoundError, PermissionError) as error:
        raise PollError(f"The credentials can't be loaded: {error}") from None
    except (ssl.SSLError, ValueError, TypeError, KeyError):
        raise PollError("The credentials hold a malformed certificate, key or field.") from None
    api = ApiClient(configuration)
    pools = api.rest_client.pool_manager
    pools.connection_pool_kw["ssl_context"] = tls
    pools.pool_classes_by_scheme = deadline.POOLS

    headers = {"User-Agent": USER_AGENT, "Accept": "application/json, */*"}
    if authorization := configuration.api_key.get("BearerToken", "").strip():
        if not (authorization.isascii() and authorization.isprintable()):
            raise PollError("The token has a line break or another stray character in it.")
        headers["Authorization"] = authorization
    expires = timezone.now() + KEPT_FOR
    if expiry:
        expires = min(expires, expiry - timedelta(minutes=2))
    return Connection(context, api, headers, expires)


def _load(context: Context) -> tuple[Configuration, ssl.SSLContext]:
    """The library leaves inline keys in temporary files until exit; these last a moment."""
    configuration = Configuration(retries=False)
    cluster, user = dict(context.cluster), dict(context.user)
    with tempfile.TemporaryDirectory() as scratch:
        for entry in (cluster, user):
            for key in _INLINE_FILES:
                if data := entry.pop(f"{key}-data", None):
                    entry[key] = str(Path(scratch, key))
                    Path(entry[key]).write_bytes(base64.b64decode(data))
        document = Context(cluster, user).as_kubeconfig("it")
        KubeConfigLoader(document, "it").load_and_set(configuration)
        tls = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
        if configuration.cert_file:
            tls.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
    # Python 3.13 wants extensions that many clusters' CAs lack, and that kubectl doesn't want.
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    tls.check_hostname = configuration.verify_ssl
    configuration.ssl_ca_cert = configuration.cert_file = configuration.key_file = None
    if cluster.get("proxy-url"):
        configuration.no_proxy = ""
    if configuration.proxy:
        proxy = urllib3.util.parse_url(configuration.proxy)
        if proxy.scheme not in ("http", "https"):
            raise PollError("Only http and https proxies are supported.")
        configuration.proxy = proxy._replace(auth=None).url
        if proxy.auth:
            configuration.proxy_headers = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth))
    return configuration, tls
