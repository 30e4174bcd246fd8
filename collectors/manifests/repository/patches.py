"""This works out which fields of an object a kustomization's patches and replacements overwrite."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from collectors.formats.decoding import Object, dig, objects_at, text_at, texts_at
from collectors.manifests.fields import FieldPath, dotted, find
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import Unreadable, read_manifests
from collectors.manifests.repository.kustomization import (
    PATCH_KEYS,
    configs_of,
    is_path,
    manifests_in,
)

# A strategic merge patch has these to name its object, and doesn't change them.
_NAMING_FIELDS = {("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")}


class Identity(NamedTuple):
    """A patch's target chooses objects by these."""

    group: str
    version: str
    kind: str
    name: str

    @classmethod
    def of(cls, manifest: Manifest) -> "Identity":
        version = manifest.api_version.rpartition("/")[2]
        return cls(manifest.group, version, manifest.kind, manifest.name)


class Overwrite(NamedTuple):
    # This has a regular expression for each part of the identity that has to match.
    target: Object
    path: FieldPath

    def covers(self, identity: Identity, field: str) -> bool:
        """Say whether it changes this field of the object, or something above or below it."""
        shorter, longer = sorted([dotted(self.path), field], key=len)
        overlaps = not shorter or f"{longer}.".startswith((f"{shorter}.", f"{shorter}["))
        parts = identity._asdict().items()
        return overlaps and all(_matches(text_at(self.target, key), text) for key, text in parts)


def overwrites_of(file: Path) -> list[Overwrite]:
    """Return what the kustomization in this file overwrites."""
    folder, body = file.parent, next((it.body for it in manifests_in(file)), {})
    entries = [entry for key in PATCH_KEYS for _, entry in find(body, f"{key}[]")]
    entries += [config.body for config in configs_of(folder, body, "transformers")]
    found = [
        overwrite
        for entry in entries
        for patch in _patches_in(entry, folder)
        for overwrite in _by_patch(patch, dig(entry, "target"))
    ]
    for entry in objects_at(body, "replacements"):
        for replacement in entry, *_mappings(text_at(entry, "path"), folder):
            found += _by_replacement(replacement)
    return found


def _patches_in(entry: Any, folder: Path) -> list[Object]:
    """Return each operation of a JSON patch, or each document of a strategic merge patch."""
    keys = "path", "patch", "jsonOp"
    sources = [entry] if isinstance(entry, str) else [text_at(entry, key) for key in keys]
    return [it for source in sources + texts_at(entry, "paths") for it in _mappings(source, folder)]


def _mappings(path_or_text: str, folder: Path) -> list[Object]:
    if is_path(path_or_text):
        return [it.body for it in manifests_in(folder / path_or_text)]
    try:
        return [it.body for it in read_manifests(path_or_text.encode(), "")]
    except Unreadable:
        return []


def _by_patch(patch: Object, target: Object | None) -> Iterator[Overwrite]:
    if "op" not in patch:
        named = {"kind": text_at(patch, "kind"), "name": text_at(patch, "metadata", "name")}
        paths = (path for path in _merged_fields(patch, ()) if path not in _NAMING_FIELDS)
        yield from (Overwrite(target or named, path) for path in paths)
    elif target and patch["op"] != "test":
        for key in ("path", "from") if patch["op"] == "move" else ("path",):
            steps = text_at(patch, key).split("/")[1:]
            path = _path_of([step.replace("~1", "/").replace("~0", "~") for step in steps])
            # Adding an item to a list leaves the others as they are.
            if path and not (patch["op"] == "add" and isinstance(path[-1], int)):
                yield Overwrite(target, path)


def _merged_fields(value: Any, path: FieldPath) -> Iterator[FieldPath]:
    """Yield the fields that a strategic merge patch sets. A list's items may be kept."""
    if isinstance(value, dict) and value.get("$patch") not in ("delete", "replace"):
        for key, child in value.items():
            yield from _merged_fields(child, (*path, key))
    elif not isinstance(value, list):
        yield path


def _by_replacement(replacement: Object) -> Iterator[Overwrite]:
    for target in objects_at(replacement, "targets"):
        for field in texts_at(target, "fieldPaths"):
            yield Overwrite(dig(target, "select"), _path_of(field.split(".")))


def _path_of(steps: list[str]) -> FieldPath:
    return tuple(int(step) if re.fullmatch("[0-9]{1,9}", step) else step for step in steps)


def _matches(pattern: str, text: str) -> bool:
    try:
        return not pattern or bool(re.fullmatch(pattern, text))
    except re.error:
        return False
