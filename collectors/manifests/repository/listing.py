"""This lists the files that some paths stand for, apart from those that a pattern excludes."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from pathlib import Path

from collectors.manifests.reading import Unreadable
from collectors.manifests.repository.kustomization import NAMES, SUFFIXES


class Exclusions:
    """A pattern matches a whole path or its last parts, and `*` matches a slash too."""

    def __init__(self, patterns: Sequence[str]) -> None:
        bare = [each.removeprefix("./").removeprefix("**/").rstrip("/") for each in patterns]
        forms = {form for each in bare for form in (each, each.replace("/**/", "/"))}
        self._patterns = [re.compile(translate(form)) for form in forms]

    def match(self, path: Path, top: Path) -> bool:
        """Folders above `top` count only for a pattern that spells out the whole path."""
        parts = path.relative_to(top).parts if self._patterns else ()
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        return any(it.match(text) for it in self._patterns for text in (str(path), *endings))


@dataclass
class Listing:
    """A listing holds the files of one path that was given."""

    path: Path
    is_folder: bool
    files: list[Path] = field(default_factory=list)
    excluded: int = 0
    unreadable: list[Unreadable] = field(default_factory=list)


def list_files(path: Path, exclusions: Exclusions) -> Listing:
    listing = Listing(path, os.path.isdir(path))  # noqa: PTH112 - pathlib raises on a long name
    top = Path()
    if path.is_absolute():
        top = Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent
    way_down = [each for each in (path, *path.parents) if each != top and each.is_relative_to(top)]
    if any(exclusions.match(each, top) for each in way_down):
        listing.excluded = 1
    elif listing.is_folder:
        listing.files = list(_walk(path, top, exclusions, listing))
    else:
        listing.files = [path]
    return listing


def _walk(folder: Path, top: Path, exclusions: Exclusions, listing: Listing) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        listing.unreadable.append(Unreadable(str(folder), None, str(error.strerror)))
        return
    for entry in entries:
        path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
        is_wanted = is_folder or entry.name.lower().endswith(SUFFIXES) or entry.name in NAMES
        if entry.name.startswith(".") or not is_wanted:
            continue
        if exclusions.match(path, top):
            listing.excluded += 1
        elif is_folder:
            yield from _walk(path, top, exclusions, listing)
        # Opening a pipe would wait for ever. A link that leads nowhere is reported when it is read.
        elif entry.is_file() or not path.exists():
            yield path
