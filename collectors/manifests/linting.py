"""This reads files, folders and standard input, and runs the subjects' checks over them."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from collectors.formats.releases import Minor
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import MAX_BYTES, Unreadable, read_manifests
from collectors.manifests.report import Report

# A check sees all the manifests at once, since one may bear on another. The release is a
# Kubernetes minor, or None for the newest that the check knows.
Check = Callable[[Sequence[Manifest], Minor | None], Report]

STDIN = "-"
SUFFIXES = (".yaml", ".yml", ".json")

_NO_OBJECT = "no Kubernetes object here: a manifest has an apiVersion and a kind"


@dataclass
class Input:
    manifests: list[Manifest] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)

    def add(self, data: bytes, file: str, *, named: bool = True) -> None:
        """Keep a file's objects. Only a file that was `named` must hold some.

        A folder has other YAML too, such as a chart's values.
        """
        found = False
        try:
            for manifest in read_manifests(data, file):
                if manifest.kind and manifest.api_version:
                    self.manifests.append(manifest)
                    found = True
                elif problem := _what_object_lacks(manifest):
                    self.unreadable.append(Unreadable(file, manifest.line(()), problem))
                    found = True
        except Unreadable as error:
            self.unreadable.append(error)
        else:
            if named and not found:
                self.unreadable.append(Unreadable(file, None, _NO_OBJECT))


def read_paths(paths: Iterable[str]) -> Input:
    read = Input()
    for path in dict.fromkeys(paths):
        if path == STDIN:
            read.add(sys.stdin.buffer.read(MAX_BYTES + 1), STDIN)
        elif os.path.isdir(path):  # noqa: PTH112 - pathlib raises on a name that is too long
            _read_folder(Path(path), read)
        else:
            _read_file(Path(path), read, named=True)
    return read


def lint(manifests: Sequence[Manifest], checks: Iterable[Check], release: Minor | None) -> Report:
    report = Report()
    for check in checks:
        report.extend(check(manifests, release))
    report.findings.sort(key=lambda found: (found.file, found.line or 0, found.field, found.rule))
    return report


def _what_object_lacks(manifest: Manifest) -> str | None:
    """Say what is missing from a mapping that was meant as an object, if it was."""
    lacks = " and no ".join(key for key in ("apiVersion", "kind") if not manifest.body.get(key))
    meant = "spec" in manifest.body and "metadata" in manifest.body
    if meant or manifest.kind.startswith("KubeletConfig"):
        return f"this object has no {lacks or 'usable apiVersion and kind'}"
    return None


def _read_folder(folder: Path, read: Input) -> None:
    before = len(read.manifests), len(read.unreadable)
    try:
        for path in _manifest_files(folder):
            _read_file(path, read, named=False)
    except OSError as error:
        read.unreadable.append(Unreadable(str(error.filename), None, str(error.strerror)))
    if before == (len(read.manifests), len(read.unreadable)):
        problem = f"no Kubernetes object in any {', '.join(SUFFIXES)} file of this folder"
        read.unreadable.append(Unreadable(str(folder), None, problem))


def _manifest_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _manifest_files(path)
        elif path.suffix.lower() in SUFFIXES and not path.is_fifo():
            yield path


def _read_file(path: Path, read: Input, *, named: bool) -> None:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        read.unreadable.append(Unreadable(str(path), None, str(error.strerror)))
    else:
        read.add(data, str(path), named=named)
