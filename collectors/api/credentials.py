"""A cluster's credentials, of whichever kind, are turned here into a kubeconfig context."""

import base64
import json
import os
import subprocess
from dataclasses import replace
from datetime import datetime
from urllib.parse import quote, urlsplit

from django.conf import settings

from collectors.api.errors import PollError, Unauthorized
from collectors.clusters import vault
from collectors.clusters.credential_files import certificates_in, token_in
from collectors.clusters.kubeconfig import Context, Kubeconfig
from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object, decode_json, dig, objects_at, parse_time, text_at

PLUGIN_SECONDS = 30


def context_of(cluster: Cluster) -> Context:
    """Return the server and the user that the cluster's settings stand for.

    A file and the pod's account take no proxy or TLS setting from the form. They have no secret
    that must be typed again, so an admin could use such a setting to send theirs anywhere.
    """
    if cluster.access == Cluster.Access.FILE:
        return Kubeconfig.on_server(cluster.kubeconfig_path).context(cluster.context)
    if cluster.access == Cluster.Access.IN_CLUSTER:
        return _own_service_account()
    if cluster.access == Cluster.Access.TOKEN_FILE:
        return _with_token(cluster, token_in(cluster.token_file))
    if cluster.is_discovered and not cluster.sealed_secrets:
        raise Unauthorized("No token has been read for it from its hub.")
    secrets = vault.unseal(cluster.sealed_secrets)
    if cluster.access == Cluster.Access.PASTED:
        context = Kubeconfig.pasted(secrets["kubeconfig"]).context(cluster.context)
    else:
        context = _with_token(cluster, secrets["token"])
    if not cluster.verify_tls:
        context.cluster["insecure-skip-tls-verify"] = True
    if cluster.proxy_url:
        context.cluster["proxy-url"] = _with_login(cluster.proxy_url, secrets.get("proxy_login"))
    return context


def _with_token(cluster: Cluster, token: str) -> Context:
    server = {"server": cluster.url}
    if authority := certificates_in(cluster.ca_file) if cluster.ca_file else cluster.ca_certificate:
        server["certificate-authority-data"] = _base64(authority)
    return Context(server, {"token": token}, cluster.access == Cluster.Access.PROXY)


def run_plugin(context: Context) -> tuple[Context, datetime | None]:
    """Return the context with its exec plugin replaced by a credential, and when that expires.

    The client library would run it with no time limit, and only log its failure.
    """
    plugin = context.user.get("exec")
    if not isinstance(plugin, dict):
        return context, None
    status = _plugin_status(plugin, context.cluster)
    user = {key: value for key, value in context.user.items() if key != "exec"}
    if token := text_at(status, "token"):
        user["token"] = token
    elif key := text_at(status, "clientKeyData"):
        user["client-key-data"] = _base64(key)
        user["client-certificate-data"] = _base64(text_at(status, "clientCertificateData"))
    else:
        raise Unauthorized(f"The exec plugin {plugin.get('command')} printed no credential.")
    return replace(context, user=user), parse_time(dig(status, "expirationTimestamp"))


def _plugin_status(plugin: Object, cluster: Object) -> object:
    command = [text_at(plugin, "command"), *map(str, plugin.get("args") or [])]
    spec: Object = {"interactive": False}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = cluster
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}
    environment = {
        **os.environ,
        **{text_at(item, "name"): str(item.get("value")) for item in objects_at(plugin, "env")},
        "KUBERNETES_EXEC_INFO": json.dumps(request),
    }
    title = f"The exec plugin {command[0]}"
    try:
        done = subprocess.run(
            command, env=environment, input=b"", capture_output=True, timeout=PLUGIN_SECONDS
        )
    except OSError as error:
        raise Unauthorized(f"{title} can't be run: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise Unauthorized(f"{title} gave no answer in {PLUGIN_SECONDS} s.") from None
    if done.returncode:
        # What it printed may hold a secret, so it is not repeated.
        raise Unauthorized(
            f"{title} failed with exit code {done.returncode}. To see why, run kubectl with this "
            "context, as the user that runs Watchkeeper."
        )
    try:
        return dig(decode_json(done.stdout), "status")
    except ValueError:
        raise Unauthorized(f"{title} printed something other than JSON.") from None


def _own_service_account() -> Context:
    host = os.environ.get("KUBERNETES_SERVICE_HOST")
    token = settings.SERVICE_ACCOUNT_DIR / "token"
    if not host or not token.exists():
        raise PollError("Watchkeeper isn't running in a pod with a service account token.")
    host = f"[{host}]" if ":" in host else host
    server = f"https://{host}:{os.environ.get('KUBERNETES_SERVICE_PORT', '443')}"
    authority = str(settings.SERVICE_ACCOUNT_DIR / "ca.crt")
    return Context(
        {"server": server, "certificate-authority": authority}, {"tokenFile": str(token)}
    )


def _with_login(url: str, login: str | None) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=f"{quote(login, ':')}@{parts.netloc}").geturl() if login else url


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
