"""A repository's layout gives each file its role, from the charts and kustomizations around it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from collectors.manifests.repository.kustomization import (
    NAMES,
    Kustomization,
    read_kustomization,
)
from collectors.manifests.roles import Role
from collectors.manifests.wrappers.table import Applied


class Layout:
    """Every path is absolute.

    The folders above the files count too, so a file has the same role when it is named.
    """

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = set(files)
        self._in_folder = cache(read_kustomization)
        self._has_chart = cache(lambda folder: os.path.isfile(folder / "Chart.yaml"))  # noqa: PTH113
        folders = _with_those_above({file.parent for file in self._files})
        self.kustomizations = list(
            self.reached_from(filter(None, map(self._in_folder, sorted(folders))))
        )
        self._roles = self._roles_by_path()
        self._roles_in_charts: dict[Path, Role] = {}

    def role_of(self, file: Path) -> Role:
        if file.name in NAMES:
            return Role.NOT_APPLIED
        if role := self._roles.get(file):
            return role
        by_chart = self._role_by_chart(folder := file.parent)
        if by_chart is Role.CHART_TEMPLATE:
            return by_chart
        return self._roles.get(folder / "*", by_chart)

    def role_of_output(self, kustomization: Kustomization) -> Role:
        return self._roles.get(kustomization.file.parent / "*", Role.WHOLE)

    def is_chart_values(self, file: Path) -> bool:
        return file.name.startswith("values") and self._has_chart(file.parent)

    def kustomization_in(self, file: Path) -> Kustomization | None:
        return self._in_folder(file.parent) if file.name in NAMES else None

    def outermost(self) -> list[Kustomization]:
        """Return the kustomizations to build: those of the files, unless another includes them."""
        ours = [
            each
            for each in self.kustomizations
            if not self._files.isdisjoint([each.file, *each.resources, *each.patches])
        ]
        included = set(self.reached_from(it for each in ours for it in self._included_by(each)))
        return [each for each in ours if each not in included and not each.is_component]

    def reached_from(self, starts: Iterable[Kustomization]) -> Iterator[Kustomization]:
        """Yield these kustomizations, and all that they include, each once."""
        pending, seen = list(starts), set()
        for each in pending:
            if each not in seen:
                seen.add(each)
                pending += self._included_by(each)
                yield each

    def _role_by_chart(self, folder: Path) -> Role:
        """Return the role that the charts in this folder and above it give to its files."""
        if folder not in self._roles_in_charts:
            parent = folder.parent
            role = Role.WHOLE if parent == folder else self._role_by_chart(parent)
            if folder.name == "templates" and self._has_chart(parent):
                role = Role.CHART_TEMPLATE
            elif role is Role.WHOLE and self._has_chart(folder):
                role = Role.IN_CHART
            self._roles_in_charts[folder] = role
        return self._roles_in_charts[folder]

    def _included_by(self, kustomization: Kustomization) -> list[Kustomization]:
        folders = filter(os.path.isdir, kustomization.resources)
        return list(filter(None, map(self._in_folder, folders)))

    def _roles_by_path(self) -> dict[Path, Role]:
        """Return each listed file's role. If it has several, the last in `paths_by_role` wins."""
        wrapped = [pair for each in self.kustomizations for pair in each.in_policies.items()]
        forbidden = [path for path, applied in wrapped if applied is Applied.NEVER]
        merged = [path for path, applied in wrapped if applied is not Applied.NEVER]
        for_forbidden = self._kustomizations_of(forbidden)
        applied = list(
            self.reached_from(it for it in self.kustomizations if it not in for_forbidden)
        )
        completing = self.reached_from(each for each in applied if each.may_add_fields)
        paths_by_role = [
            (Role.NOT_APPLIED, self._files_under(forbidden)),
            (Role.PATCH, [path for each in self.kustomizations for path in each.patches]),
            (Role.RESOURCE, [path for each in applied for path in each.resources]),
            (Role.PARTIAL, [path for each in completing for path in each.resources]),
            (
                Role.IN_CONFIG_MAP,
                [path for each in self.kustomizations for path in each.in_config_maps],
            ),
            (Role.IN_POLICY, self._files_under(merged)),
        ]
        return {path: role for role, paths in paths_by_role for path in paths}

    def _kustomizations_of(self, paths: Sequence[Path]) -> set[Kustomization]:
        """Return the kustomizations of those paths that are folders, and all that they include."""
        return set(self.reached_from(filter(None, map(self._in_folder, paths))))

    def _files_under(self, paths: Sequence[Path]) -> list[Path]:
        """A generator's path is a file, a folder of files, or a folder to build."""
        built = [path for each in self._kustomizations_of(paths) for path in each.resources]
        return [*paths, *(path / "*" for path in paths), *built]


def _with_those_above(folders: set[Path]) -> set[Path]:
    """Add the folders above these, as far as the root of their repository."""
    found: set[Path] = set()
    for folder in folders:
        while folder not in found:
            found.add(folder)
            if not os.path.exists(folder / ".git"):  # noqa: PTH110 - pathlib raises if it may not look
                folder = folder.parent
    return found
