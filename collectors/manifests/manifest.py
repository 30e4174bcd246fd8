"""A manifest is one object, with the line on which each of its fields was typed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from django.utils.functional import cached_property

from collectors.formats.decoding import Object, objects_at, text_at
from collectors.formats.safeyaml import MappingNode, Node, ScalarNode, SequenceNode, pairs_of
from collectors.manifests.context import Context, Lines
from collectors.manifests.fields import FieldPath, dotted
from collectors.manifests.report import Effect, ManifestFinding, NotChecked
from collectors.manifests.templating import unmasked

_Pairs = dict[str | int, tuple[Node, Node]]
_SMALL_MAPPING = 20

# `render` in the node tuning operator can't know its profile's UID, so it writes this label.
PROFILE_LABEL = "performance.openshift.io/weak-owner-reference-name"


@dataclass(frozen=True, eq=False)
class Manifest:
    """`node` is the parsed text. An object read from a cluster has none, and so no lines."""

    body: Object
    file: str = ""
    node: Node | None = None
    lines: Lines = field(default_factory=Lines)
    context: Context = field(default_factory=Context)
    # For an object that was generated, this finds the file and the line that a field came from.
    trace: Callable[[FieldPath], tuple[str, int | None]] | None = None

    @cached_property
    def api_version(self) -> str:
        return text_at(self.body, "apiVersion")

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @cached_property
    def kind(self) -> str:
        return text_at(self.body, "kind")

    @property
    def type(self) -> tuple[str, str]:
        return self.api_version, self.kind

    @property
    def name(self) -> str:
        """Return the object's name or, if it has none, that of its wrapper or its kind."""
        return text_at(self.body, "metadata", "name") or self.context.wrapper_name or self.kind

    @property
    def owner(self) -> str | None:
        references = objects_at(self.body, "metadata", "ownerReferences")
        for owner in sorted(references, key=lambda owner: not owner.get("controller")):
            return f"{text_at(owner, 'kind')}/{text_at(owner, 'name')}"
        profile = text_at(self.body, "metadata", "labels", PROFILE_LABEL)
        return f"PerformanceProfile/{profile}" if profile else None

    def field_name(self, path: FieldPath) -> str:
        """Write a field's path from the root of the outermost object."""
        return dotted((*self.context.within, *path))

    def line(self, path: FieldPath) -> int | None:
        """Return the line of a field or, if it wasn't typed, of the nearest parent that was."""
        nodes = self._nodes_along(path)
        return self.lines.in_file(nodes[-1][0].line) if nodes else None

    def was_typed(self, *path: str | int) -> bool:
        return len(self._nodes_along(path)) > len(path)

    def node_at(self, path: FieldPath) -> Node | None:
        nodes = self._nodes_along(path)
        return nodes[-1][1] if len(nodes) > len(path) else None

    def part(self, path: FieldPath, body: Object) -> "Manifest":
        """Return the object that lies at this path."""
        within = *self.context.within, *path
        inside = (it[len(path) :] for it in self.context.templated if it[: len(path)] == path)
        templated = tuple(filter(None, inside))
        context = replace(self.context, within=within, wrapper_name=self.name, templated=templated)
        return replace(self, body=body, node=self.node_at(path), context=context)

    def with_templated(self, fields: Sequence[FieldPath]) -> "Manifest":
        """Return the same object, in which a template fills in these fields and no others."""
        if not (fields or self.context.templated):
            return self
        return replace(self, context=replace(self.context, templated=tuple(fields)))

    def _nodes_along(self, path: FieldPath) -> list[tuple[Node, Node]]:
        """Return the key and the value of the root, and of each step as far as it was typed."""
        if not (node := self.node):
            return []
        nodes = [(node, node)]
        for step in path:
            if isinstance(node, MappingNode) and step in (pairs := self._pairs_by_key(node)):
                start, node = pairs[step]
            elif (
                isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value)
            ):
                start = node = node.value[step]
            else:
                break
            nodes.append((start, node))
        return nodes

    def _pairs_by_key(self, mapping: Node) -> _Pairs:
        """Index a mapping by its keys. To save memory, only a large one's index is kept."""
        indexes = self._indexes if len(mapping.value) > _SMALL_MAPPING else {}
        if id(mapping) not in indexes:
            indexes[id(mapping)] = {pair[0].value: pair for pair in pairs_of(mapping)}
        return indexes[id(mapping)]

    @cached_property
    def _indexes(self) -> dict[int, _Pairs]:
        return {}

    def duplicate_keys(self) -> Iterator[tuple[FieldPath, int]]:
        """Yield each key that its mapping repeats, with the line of the copy that is lost."""
        for path, line in _duplicate_keys(self.node, ()) if self.node else ():
            yield path, self.lines.in_file(line)

    def finding(
        self, path: FieldPath, rule: str, effect: Effect, message: str, fix: str
    ) -> ManifestFinding:
        place = *self._file_and_line(path), unmasked(self.name), self.field_name(path)
        is_templated = self.context.is_templated(path)
        return ManifestFinding(*place, rule, effect, message, fix, self.owner, is_templated)

    def not_checked(self, rule: str, reason: str, path: FieldPath = ()) -> NotChecked:
        file, line = self._file_and_line(path)
        return NotChecked(file, unmasked(self.name), rule, reason, line)

    def _file_and_line(self, path: FieldPath) -> tuple[str, int | None]:
        if self.trace:
            return self.trace((*self.context.within, *path))
        return self.file, self.line(path)


def _duplicate_keys(node: Node, path: FieldPath) -> Iterator[tuple[FieldPath, int]]:
    """Only the last of repeated keys is entered, since the others' values are lost anyway."""
    if isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            yield from _duplicate_keys(item, (*path, index))
    elif isinstance(node, MappingNode):
        last: _Pairs = {}
        for key, value in pairs_of(node):
            if key.value in last:
                yield (*path, key.value), last[key.value][0].line
            last[key.value] = key, value
        for name, (_, value) in last.items():
            if not isinstance(value, ScalarNode):
                yield from _duplicate_keys(value, (*path, name))
