"""Discovery says which API groups a cluster has, and which resources each of them serves."""

from dataclasses import dataclass, field
from functools import lru_cache

from collectors.api.errors import PollError
from collectors.api.resources import Resource
from collectors.formats.decoding import Object, dig, objects_at, text_at

# From Kubernetes 1.27, these types get every group's resources in one reply, which has an ETag.
_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v={};as=APIGroupDiscoveryList"
ACCEPT = ",".join([_AGGREGATED.format("v2"), _AGGREGATED.format("v2beta1"), "application/json"])

# A fleet's clusters serve much the same resources, and share these objects.
_resource = lru_cache(maxsize=10_000)(Resource)


@dataclass
class Discovery:
    # These are each group's versions, the preferred one first. The core group is "".
    groups: dict[str, list[str]] = field(default_factory=lambda: {"": ["v1"]})
    # These are the resources by group and version. Those of any other must be asked for.
    served: dict[tuple[str, str], list[Resource]] = field(default_factory=dict)
    etag: str = ""


def parse_groups(reply: Object, etag: str) -> Discovery:
    """Parse the reply to GET /apis, in its aggregated form or its older one."""
    if reply.get("kind") == "APIGroupDiscoveryList":
        return _parse_aggregated(reply, etag)
    if "groups" not in reply:
        raise PollError("GET /apis lists no API groups. Is this an API server's URL?")
    discovery = Discovery()
    for group in objects_at(reply, "groups"):
        versions = [dig(group, "preferredVersion"), *objects_at(group, "versions")]
        names = filter(None, (text_at(version, "version") for version in versions))
        discovery.groups[text_at(group, "name")] = list(dict.fromkeys(names))
    return discovery


def parse_resources(group: str, version: str, reply: Object) -> list[Resource]:
    return [
        _resource(group, version, name, text_at(item, "kind"), bool(item.get("namespaced")))
        for item in objects_at(reply, "resources")
        if "/" not in (name := text_at(item, "name"))
    ]


def _parse_aggregated(reply: Object, etag: str) -> Discovery:
    discovery = Discovery(etag=etag)
    for item in objects_at(reply, "items"):
        group = text_at(item, "metadata", "name")
        versions = {text_at(it, "version"): it for it in objects_at(item, "versions")}
        discovery.groups[group] = list(versions)
        for version, its in versions.items():
            # A stale version's server is down. Asking it gives an error, and not "not installed".
            if its.get("freshness") != "Stale":
                discovery.served[group, version] = [
                    _resource(group, version, text_at(it, "resource"), kind, _is_namespaced(it))
                    for it in objects_at(its, "resources")
                    if (kind := text_at(it, "responseKind", "kind"))
                ]
    return discovery


def _is_namespaced(resource: Object) -> bool:
    return resource.get("scope") == "Namespaced"
