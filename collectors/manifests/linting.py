"""This is the work of `lint`: it reads files, folders and standard input, and checks them."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from collectors.formats.releases import Minor
from collectors.manifests.checkers import Linter
from collectors.manifests.input import PATCH, PATCH_REASON, UNREAD_RESOURCE, Input, Outcome
from collectors.manifests.reading import Unreadable
from collectors.manifests.report import NotChecked, Report
from collectors.manifests.repository.building import Build
from collectors.manifests.repository.kustomization import SUFFIXES, Kustomization, absolute
from collectors.manifests.repository.layout import Layout
from collectors.manifests.repository.listing import Exclusions, Listing, list_files
from collectors.manifests.repository.overlays import Overlays
from collectors.manifests.roles import Role

STDIN = "-"

_EMPTY_FOLDER = f"no Kubernetes object in any {', '.join(SUFFIXES)} file of this folder"
_UNREAD = f"It is no folder and no {', '.join(SUFFIXES)} file here. Check the build's output."


def lint_paths(
    paths: Sequence[str], release: Minor | None, exclude: Sequence[str] = (), kustomize: str = ""
) -> Outcome:
    """`kustomize` is the program that builds the kustomizations, if they are to be built."""
    linter, exclusions = Linter(release), Exclusions(exclude)
    listings = {it: list_files(Path(it), exclusions) for it in paths if it != STDIN}
    run = _Run(Input(linter.add), list(listings.values()))
    if kustomize:
        run.build(kustomize)
    for path in dict.fromkeys(paths):
        if path == STDIN:
            run.input.read(io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer)), STDIN)
        else:
            run.read(listings[path])
    return run.input.finish(run.without_overwritten(linter.finish()))


class _Run:
    def __init__(self, input: Input, listings: Sequence[Listing]) -> None:
        self.input, self.outcome = input, input.outcome
        self._absolute = {file: absolute(file) for each in listings for file in each.files}
        self._shown = {full: file for file, full in self._absolute.items()}
        self._named = {absolute(each.path) for each in listings if not each.is_folder}
        self._layout = Layout(list(self._shown))
        # This says of each file that has been read whether it is a manifest.
        self._done: dict[Path, bool] = {}
        # These files were judged alone although an overlay may change them. The key is the name.
        self._bases: dict[str, Path] = {}

    def build(self, program: str) -> None:
        """Check what each kustomization builds. The sources of one that fails are checked alone."""
        for kustomization in self._layout.outermost():
            build = Build(list(self._layout.reached_from([kustomization])), self._name_of)
            try:
                for manifest in build.run(program):
                    self.input.add(
                        manifest, build.reader, self._layout.role_of_output(kustomization)
                    )
            except Unreadable as error:
                self.outcome.unreadable.append(error)
                continue
            for file in *build.kustomizations, *build.sources:
                self._read_once(file, Role.NOT_APPLIED)

    def read(self, listing: Listing) -> None:
        self.outcome.excluded += listing.excluded
        self.outcome.unreadable += listing.unreadable
        skipped_before = len(self.outcome.report.not_checked)
        files = [self._absolute[file] for file in listing.files]
        for file in files:
            if file not in self._done and (kustomization := self._layout.kustomization_in(file)):
                self._skip_unbuilt(kustomization)
            self._read_once(file, self._layout.role_of(file))
        found = any(self._done[file] for file in files)
        found |= len(self.outcome.report.not_checked) > skipped_before
        if not (found or listing.excluded or listing.unreadable):
            self.outcome.unreadable.append(Unreadable(str(listing.path), None, _EMPTY_FOLDER))

    def without_overwritten(self, report: Report) -> Report:
        """List a finding on a base as not checked if every overlay overwrites its field."""
        kept, overlays = Report([], report.not_checked), Overlays(self._layout.kustomizations)
        for found in report.findings:
            if found.file in self._bases and overlays.all_overwrite(self._bases[found.file], found):
                reason = f"An overlay overwrites {found.field}. --kustomize checks the result."
                kept.not_checked.append(found.as_not_checked(PATCH, reason))
            else:
                kept.findings.append(found)
        return kept

    def _skip_unbuilt(self, kustomization: Kustomization) -> None:
        name = self._name_of(kustomization.file)
        if kustomization.has_inline_patches:
            self.input.skip(NotChecked(name, "patches", PATCH, PATCH_REASON))
        for entry in kustomization.unread_resources:
            self.input.skip(NotChecked(name, entry, UNREAD_RESOURCE, _UNREAD))

    def _read_once(self, file: Path, role: Role) -> None:
        if file not in self._done:
            self._done[file] = self._read(file, role, named=file in self._named)
            self.outcome.passed_over += not self._done[file]

    def _read(self, file: Path, role: Role, *, named: bool) -> bool:
        if not named and self._layout.is_chart_values(file):
            return False
        name = self._name_of(file)
        if role is Role.PARTIAL:
            self._bases[name] = file
        role = Role.WHOLE if named and role in (Role.CHART_TEMPLATE, Role.IN_CHART) else role
        try:
            with open(name, "rb") as stream:  # noqa: PTH123 - making a Path takes longer
                return self.input.read(stream, name, role, named=named)
        except OSError as error:
            self.outcome.unreadable.append(Unreadable(name, None, str(error.strerror)))
            return True

    def _name_of(self, file: Path) -> str:
        return str(self._shown.get(file) or os.path.relpath(file))
