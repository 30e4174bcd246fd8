"""This cuts a policy's template down to what the checkers need, which is all that is stored."""

from dataclasses import replace
from hashlib import blake2b

import msgspec

from collectors.formats.decoding import Object, dig, text_at
from collectors.manifests.checkers import checkers
from collectors.manifests.context import Context
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import PastLimit, Reader
from collectors.manifests.wrappers.unwrapping import unwrap

_MOST_REMEMBERED = 10_000


class Contents(msgspec.Struct, omit_defaults=True):
    objects: list[tuple[Object, Context]] = []
    # These say which parts of the template can't be judged.
    not_checked: list[str] = []
    is_unreadable: bool = False

    @classmethod
    def of(cls, stored: str) -> "Contents":
        return msgspec.json.decode(stored, type=cls)

    @property
    def manifests(self) -> list[Manifest]:
        return [Manifest(body, context=context) for body, context in self.objects]


# A template comes back with every status of every replica, so its contents are kept by its digest.
_remembered: dict[bytes, str] = {}


def stored_contents(template: Object | None) -> str:
    """Return the template's contents as JSON, or "" if nothing in it can be wrong."""
    body = {key: dig(template, key) for key in ("apiVersion", "kind", "spec")}
    key = blake2b(msgspec.json.encode(body), digest_size=16).digest()
    if (stored := _remembered.get(key)) is None:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        contents = _contents(Manifest(body)) if text_at(body, "kind") else Contents()
        stored = "" if contents == Contents() else msgspec.json.encode(contents).decode()
        _remembered[key] = stored
    return stored


def _contents(template: Manifest) -> Contents:
    try:
        found = unwrap(template, Reader(""))
    except (PastLimit, RecursionError):
        return Contents(is_unreadable=True)
    objects = list(filter(None, map(_cut_down, found.manifests)))
    reasons = sorted({item.reason for item in found.not_checked})
    return Contents(objects, reasons, bool(found.unreadable))


def _cut_down(manifest: Manifest) -> tuple[Object, Context] | None:
    parts = [it for checker in checkers.values() if (it := checker.cut_down(manifest)) is not None]
    if not parts:
        return None
    body: Object = {key: value for part in parts for key, value in part.items()}
    body |= {"apiVersion": manifest.api_version, "kind": manifest.kind}
    metadata = {key: value for part in parts for key, value in part.get("metadata", {}).items()}
    body["metadata"] = metadata | {"name": text_at(manifest.body, "metadata", "name")}
    templated = tuple(path for path in manifest.context.templated if path[0] in body)
    return body, replace(manifest.context, templated=templated)
