"""This finds hints of the API version that a stored object or a Helm release was written with.

An object's own `apiVersion` says nothing: the server converts to whichever one is asked for.
"""

import base64
import re
import zlib
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from collectors.formats import safeyaml
from collectors.formats.decoding import Object, decode_json, dig, objects_at, parse_time, text_at
from collectors.removals.apis import Api
from collectors.removals.table import BY_KIND
from collectors.removals.usage import NAME_LENGTH

# People write manifests for these kinds. Listing events, leases or roles would cost more
# than it tells, and `deploy/rbac.yaml` has to grant each of these.
WRITTEN_KINDS = frozenset(
    {
        "CronJob",
        "DeviceClass",
        "FlowSchema",
        "HorizontalPodAutoscaler",
        "Ingress",
        "MutatingAdmissionPolicy",
        "MutatingAdmissionPolicyBinding",
        "MutatingWebhookConfiguration",
        "PodDisruptionBudget",
        "PriorityClass",
        "PriorityLevelConfiguration",
        "ResourceClaimTemplate",
        "RuntimeClass",
        "ServiceCIDR",
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
        "ValidatingWebhookConfiguration",
        "VolumeAttributesClass",
    }
)
LARGEST_RELEASE = 64 << 20
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_NEXT_DOCUMENT = re.compile(r"^---", re.MULTILINE)
_PRERELEASE = re.compile(r"/v\d(?:alpha|beta)")


class Trace(StrEnum):
    MANAGED_FIELDS = "managedFields"
    LAST_APPLIED = "last-applied"
    HELM = "Helm"
    # A file showed the object with no trace, so an older file's traces no longer count.
    NONE = "none"


IN_OBJECTS = (Trace.MANAGED_FIELDS, Trace.LAST_APPLIED)


class Hint(NamedTuple):
    """`writer` is a field manager or, for Helm, the release as `namespace/name`."""

    api: Api
    trace: Trace
    object: str
    writer: str
    written_at: datetime | None


def object_hints(item: Object, kind: str) -> list[Hint]:
    hints = []
    applied_at = None
    for entry in objects_at(item, "metadata", "managedFields"):
        manager, at = text_at(entry, "manager")[:NAME_LENGTH], parse_time(entry.get("time"))
        applied_at = at if manager == "kubectl-client-side-apply" else applied_at
        if removal := BY_KIND.get((text_at(entry, "apiVersion"), kind)):
            hints.append(Hint(removal.api, Trace.MANAGED_FIELDS, object_name(item), manager, at))
    applied = _last_applied(item)
    # Controllers and backups copy the annotation onto other objects.
    if dig(applied, "metadata", "name") == dig(item, "metadata", "name") and (
        text_at(applied, "kind") == kind
        and (removal := BY_KIND.get((text_at(applied, "apiVersion"), kind)))
    ):
        name = object_name(item)
        hints.append(Hint(removal.api, Trace.LAST_APPLIED, name, "kubectl apply", applied_at))
    return hints


def release_hints(secret: Object) -> list[Hint]:
    """If the release can't be read, this raises `ValueError` with none of the Secret's content."""
    try:
        release = _decode_release(text_at(secret, "data", "release"))
        manifests = [release, *objects_at(release, "hooks")]
        documents = [each for part in manifests for each in _documents(text_at(part, "manifest"))]
    except (ValueError, zlib.error):
        raise ValueError(f"{object_name(secret)} is not a readable Helm release") from None
    writer = release_name(secret)
    at = parse_time(dig(release, "info", "last_deployed"))
    return [
        Hint(removal.api, Trace.HELM, object_name(document), writer, at)
        for document in documents
        if (removal := BY_KIND.get((text_at(document, "apiVersion"), text_at(document, "kind"))))
    ]


def release_name(secret: Object) -> str:
    name = text_at(secret, "metadata", "labels", "name")
    return f"{text_at(secret, 'metadata', 'namespace')}/{name}"[:NAME_LENGTH]


def object_name(item: Any) -> str:
    parts = (text_at(item, "metadata", key) for key in ("namespace", "name"))
    return "/".join(filter(None, parts))[:400]


def _last_applied(item: Object) -> Any:
    try:
        return decode_json(text_at(item, "metadata", "annotations", _LAST_APPLIED).encode())
    except ValueError:
        return None


def _decode_release(text: str) -> Any:
    """Undo the Secret's own base64, then Helm's, and then gzip."""
    data = base64.b64decode(base64.b64decode(text))
    if data.startswith(b"\x1f\x8b"):
        data = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data, LARGEST_RELEASE)
    return decode_json(data)


def _documents(manifest: str) -> Iterator[Any]:
    for text in filter(_PRERELEASE.search, _NEXT_DOCUMENT.split(manifest)):
        document = safeyaml.load(text)
        yield from objects_at(document, "items") or [document]
