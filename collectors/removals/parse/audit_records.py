"""This module parses an audit record, in the API server's own schema or as a cloud exports it."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from collectors.formats.decoding import Object, decode_json, dig, parse_time, text_at
from collectors.formats.releases import Minor
from collectors.removals.apis import Api
from collectors.removals.table import REMOVED_APIS, reported_release
from collectors.removals.usage import NAME_LENGTH

# A request that failed to authenticate has no user.
UNAUTHENTICATED = "system:unauthenticated"
_VOLATILE = re.compile(r"([?&](?:resourceVersion|timeout|timeoutSeconds|continue)=)[^&]*")
_DEEPEST_WRAPPER = 8
_STAGES = {"RequestReceived": 0, "ResponseStarted": 1}


class Call(msgspec.Struct, frozen=True):
    """One stage of one request. `user` is who it acted as; `via` is who impersonated them."""

    audit_id: str
    api: Api
    at: datetime
    logged_at: datetime
    stage: int  # This is 0 when it was received, 1 when the response began, and 2 when it ended.
    user: str
    via: str
    agent: str
    verb: str
    uri: str
    object: str
    deprecated: bool
    removed_in: Minor | None

    @property
    def is_to_deprecated_api(self) -> bool:
        """The table is asked too, as open watches and refused requests carry no annotation."""
        return bool(self.api.resource) and (self.deprecated or self.api in REMOVED_APIS)


def calls_in(value: Any, depth: int = 0) -> Iterator[Call]:
    """Yield every record in a decoded value, however an exporter has wrapped or quoted it."""
    if isinstance(value, str):
        value = _unquoted(value) if "auditID" in value else None
    if isinstance(value, dict):
        for marker, adapt in _SCHEMAS.items():
            if marker in value:
                if call := _call(adapt(value)):
                    yield call
                return
        value = list(value.values())
    if isinstance(value, list) and depth < _DEEPEST_WRAPPER:
        for inner in value:
            yield from calls_in(inner, depth + 1)


def _call(event: Object) -> Call | None:
    logged_at = parse_time(event.get("stageTimestamp"))
    at = parse_time(event.get("requestReceivedTimestamp")) or logged_at
    audit_id = text_at(event, "auditID")
    if not at or not audit_id:
        return None
    target, notes = event.get("objectRef"), event.get("annotations")
    user = text_at(event, "user", "username")[:NAME_LENGTH] or UNAUTHENTICATED
    acting_as = text_at(event, "impersonatedUser", "username")[:NAME_LENGTH]
    name, namespace = text_at(target, "name"), text_at(target, "namespace")
    uri = text_at(event, "requestURI")
    return Call(
        audit_id=audit_id[:100],
        api=_api(
            text_at(target, "resource"), text_at(target, "apiVersion"), text_at(target, "apiGroup")
        ),
        at=at,
        logged_at=logged_at or at,
        stage=_STAGES.get(text_at(event, "stage"), 2),
        user=acting_as or user,
        via=user if acting_as else "",
        agent=text_at(event, "userAgent")[:NAME_LENGTH],
        verb=text_at(event, "verb")[:20],
        uri=(_VOLATILE.sub(r"\1*", uri) if "?" in uri else uri)[:1000],
        object=(f"{namespace}/{name}" if namespace and name else name)[:400],
        deprecated=text_at(notes, "k8s.io/deprecated") == "true",
        removed_in=reported_release(text_at(notes, "k8s.io/removed-release")[:20]),
    )


def _api(resource: str, version: str, group: str) -> Api:
    fits = len(resource) + len(version) + len(group) + 2 <= NAME_LENGTH
    return Api(resource, version, group) if fits else Api("", "")


def _unquoted(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return decode_json(value.encode(errors="replace"))
    except ValueError:
        return None


def _from_aks_table(row: Object) -> Object:
    """Log Analytics renames the fields, and its command line quotes the nested ones."""
    return {
        "auditID": row["AuditId"],
        "stage": row.get("Stage"),
        "requestURI": row.get("RequestUri"),
        "verb": row.get("Verb"),
        "user": _unquoted(row.get("User")),
        "impersonatedUser": _unquoted(row.get("ImpersonatedUser")),
        "userAgent": row.get("UserAgent"),
        "objectRef": _unquoted(row.get("ObjectRef")),
        "annotations": _unquoted(row.get("Annotations")),
        "requestReceivedTimestamp": row.get("RequestReceivedTime"),
        "stageTimestamp": row.get("StageReceivedTime") or row.get("TimeGenerated"),
    }


def _from_gke(entry: Object) -> Object:
    """Cloud Logging keeps no URI, only `group/version/[namespaces/NS/]resource[/name]`."""
    payload = entry["protoPayload"]
    resource_name = text_at(payload, "resourceName")
    if resource_name.count("/") < 2 or text_at(payload, "serviceName") not in ("", "k8s.io"):
        return {}
    group, version, *path = resource_name.split("/")
    namespace, path = (path[1], path[2:]) if path[0] == "namespaces" and path[2:] else ("", path)
    core = group == "core"
    return {
        "auditID": text_at(entry, "operation", "id") or entry.get("insertId"),
        "requestURI": f"/api{resource_name[4:]}" if core else f"/apis/{resource_name}",
        "verb": text_at(payload, "methodName").rpartition(".")[2],
        "user": {"username": dig(payload, "authenticationInfo", "principalEmail")},
        "userAgent": dig(payload, "requestMetadata", "callerSuppliedUserAgent"),
        "objectRef": {
            "apiGroup": "" if core else group,
            "apiVersion": version,
            "resource": path[0],
            "namespace": namespace,
            "name": "".join(path[1:2]),
        },
        "annotations": entry.get("labels"),
        "stage": "ResponseComplete" if dig(entry, "operation", "last") else "ResponseStarted",
        "stageTimestamp": entry.get("timestamp"),
    }


_SCHEMAS = {"auditID": lambda event: event, "AuditId": _from_aks_table, "protoPayload": _from_gke}
