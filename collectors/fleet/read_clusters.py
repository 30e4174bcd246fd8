"""This module reads one entry of the fleet file's `clusters`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from collectors.clusters.credential_files import certificates_in, token_in
from collectors.clusters.kubeconfig import Kubeconfig
from collectors.clusters.models import Cluster
from collectors.clusters.models.cluster import POLL_INTERVALS, RETENTION_DAYS
from collectors.clusters.names import valid_name
from collectors.clusters.typed_values import address_from, namespace_from
from collectors.fleet.values import Fields, Value
from collectors.hubs import configuring
from collectors.hubs.configuring import DiscoverySettings

MAX_GROUP_LENGTH = 150
_CONNECTION_KEYS = ["kubeconfig", "context", "url", "token_file", "ca_file"]
_OTHER_KEYS = [
    *("labels", "groups", "interval", "retention_days", "namespaces"),
    *("paused", "helm_releases", "pods", "discover"),
]
# The file says all there is to say about a connection, so whatever it leaves out is cleared.
_NO_CONNECTION = {
    **dict.fromkeys(("kubeconfig_path", "context", "token_file", "ca_file"), ""),
    **dict.fromkeys(("ca_certificate", "proxy_url", "sealed_secrets"), ""),
    "verify_tls": True,
}


class ClusterEntry(NamedTuple):
    name: str
    # These are the values of the cluster's columns.
    columns: dict[str, Any]
    groups: list[str]
    discovery: DiscoverySettings | None


def read_cluster(entry: Value) -> ClusterEntry:
    fields = entry.fields(required=["name"], optional=[*_CONNECTION_KEYS, *_OTHER_KEYS])
    name = _name(fields["name"])
    namespaces = (item.checked(namespace_from) for item in fields["namespaces"].each())
    columns = {
        **_NO_CONNECTION,
        **_connection(fields),
        "labels": fields["labels"].labels(),
        "poll_interval": fields["interval"].integer(*POLL_INTERVALS, _default("poll_interval")),
        "retention_days": fields["retention_days"].integer(
            *RETENTION_DAYS, _default("retention_days")
        ),
        "namespaces": list(dict.fromkeys(namespaces)),
        "paused": fields["paused"].boolean(),
        "read_helm_releases": fields["helm_releases"].boolean(),
        "pods": fields["pods"].boolean(),
    }
    groups = sorted({item.checked(_group) for item in fields["groups"].each()})
    return ClusterEntry(name, columns, groups, _discovery(fields))


def _name(value: Value) -> str:
    name = value.checked(valid_name)
    if name.lower() in value.document.once("snapshots", _snapshot_names):
        raise value.mistake(f"“{name}” is a snapshot, which can't be polled. Choose another name.")
    return name


def _snapshot_names() -> set[str]:
    snapshots = Cluster.objects.filter(access=Cluster.Access.SNAPSHOT)
    return {name.lower() for name in snapshots.values_list("name", flat=True)}


def _group(text: str) -> str:
    if not 0 < len(text) <= MAX_GROUP_LENGTH:
        raise ValueError(f"A group's name has from 1 to {MAX_GROUP_LENGTH} characters.")
    return text


def _default(column: str) -> int:
    return int(Cluster._meta.get_field(column).get_default())  # type: ignore[union-attr]


def _connection(fields: Fields) -> dict[str, Any]:
    """The files are read now only to check them. Nothing secret is copied to the database."""
    kind = fields.one_of("kubeconfig", "url")
    fields.only_with("kubeconfig", "context")
    fields.only_with("url", "token_file", "ca_file")
    if kind == "url":
        fields.one_of("token_file")
        return {
            "access": Cluster.Access.TOKEN_FILE,
            "url": fields["url"].checked(address_from),
            "token_file": _checked_file(fields["token_file"], token_in),
            "ca_file": _checked_file(fields["ca_file"], certificates_in),
        }
    path = fields["kubeconfig"].file()
    load = partial(fields.mapping.document.once, path, partial(Kubeconfig.on_server, str(path)))
    kubeconfig = fields["kubeconfig"].checked(lambda _: load())
    name = fields["context"].checked(kubeconfig.choose)
    context = fields["context"].checked(kubeconfig.context)
    return {
        "access": Cluster.Access.FILE,
        "kubeconfig_path": str(path),
        "context": name,
        "url": context.server,
        "verify_tls": context.verifies_tls,
    }


def _checked_file(value: Value, read: Callable[[Path], str]) -> str:
    """Return the path of a file that `read` accepts, or "" if none is given."""
    if value.is_null:
        return ""
    path = value.file()
    value.checked(lambda _: read(path))
    return str(path)


def _discovery(cluster: Fields) -> DiscoverySettings | None:
    """A `discover:` with nothing after it means `{}`."""
    if "discover" not in cluster.written:
        return None
    fields = cluster["discover"].fields(
        optional=["selector", "proxy", "ca_file", "service_account"]
    )
    fields.only_with("proxy", "ca_file", "service_account")
    selector = fields["selector"].checked(configuring.selector_from)
    if "proxy" not in fields:
        return DiscoverySettings(selector)
    return DiscoverySettings(
        selector,
        proxy=fields["proxy"].checked(configuring.proxy_from),
        ca_file=_checked_file(fields["ca_file"], certificates_in),
        service_account=fields["service_account"].checked(configuring.account_from),
    )
