"""A manifest is one object, with the line on which each of its fields was typed."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.functional import cached_property

from collectors.formats.decoding import Object, objects_at, text_at
from collectors.formats.safeyaml import MappingNode, Node, SequenceNode, line_of, pairs_of
from collectors.manifests.report import Effect, ManifestFinding, NotChecked

# A path holds keys and list positions from the object's root. A key may itself contain dots.
FieldPath = tuple[str | int, ...]

# `render` in the node tuning operator can't know its profile's UID, so it writes this label.
PROFILE_LABEL = "performance.openshift.io/weak-owner-reference-name"


def dotted(path: FieldPath) -> str:
    """Write a path as in `spec.kubeletConfig.reservedMemory[0].limits`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


@dataclass(frozen=True, eq=False)
class Manifest:
    """`node` is the parsed text. An object read from a cluster has none, and so no lines."""

    body: Object
    file: str = ""
    node: Node | None = None

    @property
    def api_version(self) -> str:
        return text_at(self.body, "apiVersion")

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def kind(self) -> str:
        return text_at(self.body, "kind")

    @property
    def type(self) -> tuple[str, str]:
        return self.api_version, self.kind

    @property
    def name(self) -> str:
        """Return the object's name, or its kind if it has none."""
        return text_at(self.body, "metadata", "name") or self.kind

    @property
    def owner(self) -> str | None:
        references = objects_at(self.body, "metadata", "ownerReferences")
        for owner in sorted(references, key=lambda owner: not owner.get("controller")):
            return f"{text_at(owner, 'kind')}/{text_at(owner, 'name')}"
        profile = text_at(self.body, "metadata", "labels", PROFILE_LABEL)
        return f"PerformanceProfile/{profile}" if profile else None

    def line(self, path: FieldPath) -> int | None:
        """Return the line of a field or, if it wasn't typed, of the nearest parent that was."""
        parents = (path[:depth] for depth in range(len(path), -1, -1))
        return next((self._lines[parent] for parent in parents if parent in self._lines), None)

    def was_typed(self, *path: str | int) -> bool:
        return path in self._lines

    @cached_property
    def _lines(self) -> dict[FieldPath, int]:
        return {(): line_of(self.node), **dict(_places(self.node, ()))} if self.node else {}

    def duplicate_keys(self) -> Iterator[tuple[FieldPath, int]]:
        """Yield each key that its mapping repeats, with the line of the copy that is lost."""
        seen: dict[FieldPath, int] = {}
        for path, line in _places(self.node, ()) if self.node else ():
            if path in seen:
                yield path, seen[path]
            seen[path] = line

    def finding(
        self, path: FieldPath, rule: str, effect: Effect, message: str, fix: str
    ) -> ManifestFinding:
        place = self.file, self.line(path), self.name, dotted(path)
        return ManifestFinding(*place, rule, effect, message, fix, self.owner)

    def not_checked(self, rule: str, reason: str) -> NotChecked:
        return NotChecked(self.file, self.name, rule, reason)


def _places(node: Node, path: FieldPath) -> Iterator[tuple[FieldPath, int]]:
    """Yield every key and list item with its line. Only the last of repeated keys is entered."""
    children: dict[str | int, Node] = {}
    if isinstance(node, SequenceNode):
        children = dict(enumerate(node.value))
        yield from (((*path, index), line_of(item)) for index, item in children.items())
    elif isinstance(node, MappingNode):
        for key, value in pairs_of(node):
            children[key.value] = value
            yield (*path, key.value), line_of(key)
    for step, child in children.items():
        yield from _places(child, (*path, step))
