"""A manifest is one object, with the line on which each of its fields was typed."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.functional import cached_property

from collectors.formats.decoding import Object, objects_at, text_at
from collectors.formats.safeyaml import MappingNode, Node, SequenceNode, line_of, pairs_of
from collectors.manifests.report import Effect, ManifestFinding, NotChecked

# A path holds keys and list positions from the object's root. A key may itself contain dots.
FieldPath = tuple[str | int, ...]
_Pairs = dict[str | int, tuple[Node, Node]]
_SMALL_MAPPING = 20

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
        lines = self._lines_along(path)
        return lines[-1] if lines else None

    def was_typed(self, *path: str | int) -> bool:
        return len(self._lines_along(path)) > len(path)

    def _lines_along(self, path: FieldPath) -> list[int]:
        """Return the line of the root, and of each step of the path as far as it was typed."""
        if not (node := self.node):
            return []
        lines = [line_of(node)]
        for step in path:
            if isinstance(node, MappingNode) and step in (pairs := self._pairs_by_key(node)):
                start, node = pairs[step]
            elif (
                isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value)
            ):
                start = node = node.value[step]
            else:
                break
            lines.append(line_of(start))
        return lines

    def _pairs_by_key(self, mapping: Node) -> _Pairs:
        """Only a large mapping's index is kept, as all of them would outweigh the object."""
        indexes = self._indexes if len(mapping.value) > _SMALL_MAPPING else {}
        if id(mapping) not in indexes:
            indexes[id(mapping)] = {pair[0].value: pair for pair in pairs_of(mapping)}
        return indexes[id(mapping)]

    @cached_property
    def _indexes(self) -> dict[int, _Pairs]:
        return {}

    def duplicate_keys(self) -> Iterator[tuple[FieldPath, int]]:
        """Yield each key that its mapping repeats, with the line of the copy that is lost."""
        return _duplicate_keys(self.node, ()) if self.node else iter(())

    def finding(
        self, path: FieldPath, rule: str, effect: Effect, message: str, fix: str
    ) -> ManifestFinding:
        place = self.file, self.line(path), self.name, dotted(path)
        return ManifestFinding(*place, rule, effect, message, fix, self.owner)

    def not_checked(self, rule: str, reason: str) -> NotChecked:
        return NotChecked(self.file, self.name, rule, reason)


def _duplicate_keys(node: Node, path: FieldPath) -> Iterator[tuple[FieldPath, int]]:
    """Only the last of repeated keys is entered, since the others' values are lost anyway."""
    if isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            yield from _duplicate_keys(item, (*path, index))
    elif isinstance(node, MappingNode):
        last: _Pairs = {}
        for key, value in pairs_of(node):
            if key.value in last:
                yield (*path, key.value), line_of(last[key.value][0])
            last[key.value] = key, value
        for name, (_, value) in last.items():
            yield from _duplicate_keys(value, (*path, name))
