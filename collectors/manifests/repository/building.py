"""This runs the real kustomize, and traces each field of its output back to a source file."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from django.utils.functional import cached_property

from collectors.manifests.fields import FieldPath, value_at
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import Reader, Unreadable
from collectors.manifests.repository.kustomization import Kustomization, manifests_in
from collectors.manifests.splitting import documents_in

BUILD_SECONDS = 120


class Build:
    """`parts` starts with the kustomization to build. `name_of` gives a path as it is shown."""

    def __init__(self, parts: Sequence[Kustomization], name_of: Callable[[Path], str]) -> None:
        self._folder, self._name_of = parts[0].file.parent, name_of
        self.reader = Reader(name_of(parts[0].file))
        resources = [path for each in parts for path in each.resources if path.is_file()]
        self.sources = [*resources, *(path for each in parts for path in each.patches)]
        self.kustomizations = [each.file for each in parts]

    def run(self, program: str) -> Iterator[Manifest]:
        """Yield the objects that are built, or raise `Unreadable` with the program's complaint."""
        verb = "build" if Path(program).name.startswith("kustomize") else "kustomize"
        with tempfile.TemporaryFile() as output:
            if problem := _failure_of([program, verb, str(self._folder)], output.fileno()):
                raise Unreadable(self.reader.file, None, f"{program} {verb} failed: {problem}")
            output.seek(0)
            for document in documents_in(output):
                for built in self.reader.manifests(document):
                    yield replace(built, trace=partial(self._trace, built))

    @cached_property
    def _source_objects(self) -> list[tuple[Path, Manifest]]:
        return [(path, manifest) for path in self.sources for manifest in manifests_in(path)]

    def _trace(self, built: Manifest, path: FieldPath) -> tuple[str, int | None]:
        """Find the resource, or else the patch, that gave a field its value.

        A name may have gained a prefix or a suffix. What no file explains, such as the work of an
        inline patch, is put on the kustomization.
        """
        while not built.was_typed(*path):
            path = path[:-1]
        typed = [
            (file, source)
            for file, source in self._source_objects
            if source.kind == built.kind and source.name in built.name and source.was_typed(*path)
        ]
        typed.sort(key=lambda pair: -len(pair[1].name))
        value = value_at(built.body, path)
        same = [pair for pair in typed if value_at(pair[1].body, path) == value]
        for file, source in same or typed * isinstance(value, dict | list):
            return self._name_of(file), source.line(path)
        return self.reader.file, 1


def _failure_of(command: list[str], output: int) -> str:
    """Run a command, and return what went wrong, if anything did."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            timeout=BUILD_SECONDS,
        )
    except OSError as error:
        return str(error.strerror)
    except subprocess.TimeoutExpired:
        return f"it took over {BUILD_SECONDS} s"
    lines = done.stderr.decode(errors="replace").splitlines()
    complaint = " ".join(line for line in lines if not line.startswith("# Warning"))[:1000]
    return (complaint or f"exit status {done.returncode}") if done.returncode else ""
