"""This tells whether every overlay of a Kustomize base overwrites a finding's field."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from collectors.manifests.report import ManifestFinding
from collectors.manifests.repository.kustomization import Kustomization, manifests_in
from collectors.manifests.repository.patches import Identity, overwrites_of


class Overlays:
    """Patches are parsed only once a finding calls for it, so a clean repository pays nothing."""

    def __init__(self, kustomizations: Sequence[Kustomization]) -> None:
        # This gives the kustomizations that list a file or a folder among their resources.
        self._listing: defaultdict[Path, list[Kustomization]] = defaultdict(list)
        for each in kustomizations:
            for resource in each.resources:
                self._listing[resource].append(each)
        self._components = {it.file.parent: it for it in kustomizations if it.is_component}
        self._overwrites_of = cache(overwrites_of)
        self._objects_in = cache(_objects_in)

    def all_overwrite(self, file: Path, found: ManifestFinding) -> bool:
        """Say whether the field is overwritten on each way from this file to a build's output."""
        objects = self._objects_in(file)
        if not (begun := bisect_right(objects, found.line or 0, key=lambda pair: pair[0])):
            return False
        identity, pending, is_overwritten = objects[begun - 1][1], list(self._listing[file]), False
        for each in pending:
            if self._overwrites(each, identity, found.field):
                is_overwritten = True
            elif above := self._listing[each.file.parent]:
                pending += [it for it in above if it not in pending]
            else:
                return False
        return is_overwritten

    def _overwrites(self, kustomization: Kustomization, identity: Identity, field: str) -> bool:
        components = filter(None, map(self._components.get, kustomization.resources))
        return any(
            overwrite.covers(identity, field)
            for each in (kustomization, *components)
            for overwrite in self._overwrites_of(each.file)
        )


def _objects_in(file: Path) -> list[tuple[int, Identity]]:
    """Return the first line and the identity of each object."""
    return [(it.line(()) or 0, Identity.of(it)) for it in manifests_in(file)]
