"""One object, and where each of its fields was typed."""

from collections.abc import Iterator
from dataclasses import dataclass

from yaml import MappingNode, Node, SequenceNode

from collectors.decoding import Object, objects_at, text_at
from collectors.manifests.findings import Effect, Finding, NotChecked
from collectors.safeyaml import line_of, pairs_of

# Keys and list positions from the object's root. A key may itself contain dots.
FieldPath = tuple[str | int, ...]

# `render` in the node tuning operator can't know its profile's UID, so it writes this label.
_PROFILE_LABEL = "performance.openshift.io/weak-owner-reference-name"


def dotted(path: FieldPath) -> str:
    """`spec.kubeletConfig.reservedMemory[0].limits`"""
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
    def name(self) -> str:
        """The object's name or, for one that has none, its kind."""
        return text_at(self.body, "metadata", "name") or self.kind

    @property
    def owner(self) -> str | None:
        references = objects_at(self.body, "metadata", "ownerReferences")
        for owner in sorted(references, key=lambda owner: not owner.get("controller")):
            return f"{text_at(owner, 'kind')}/{text_at(owner, 'name')}"
        profile = text_at(self.body, "metadata", "labels", _PROFILE_LABEL)
        return f"PerformanceProfile/{profile}" if profile else None

    def line(self, path: FieldPath) -> int | None:
        """The line of a field or, if it wasn't typed, of the nearest parent that was."""
        if self.node is None:
            return None
        node, line = self.node, line_of(self.node)
        for step in path:
            if isinstance(node, MappingNode):
                pair = next((p for p in reversed(pairs_of(node)) if p[0].value == step), None)
                if pair is None:
                    break
                node, line = pair[1], line_of(pair[0])
            elif isinstance(node, SequenceNode) and step in range(len(node.value)):
                node = node.value[step]
                line = line_of(node)
            else:
                break
        return line

    def duplicate_keys(self) -> Iterator[tuple[FieldPath, int]]:
        """Each key that its mapping repeats, with the line of the copy that is lost."""
        if self.node is not None:
            yield from _duplicates(self.node, ())

    def finding(
        self, path: FieldPath, rule: str, effect: Effect, message: str, fix: str
    ) -> Finding:
        place = self.file, self.line(path), self.name, dotted(path)
        return Finding(*place, rule, effect, message, fix, self.owner)

    def not_checked(self, rule: str, reason: str) -> NotChecked:
        return NotChecked(self.file, self.name, rule, reason)


def _duplicates(node: Node, path: FieldPath) -> Iterator[tuple[FieldPath, int]]:
    if isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            yield from _duplicates(item, (*path, index))
    elif isinstance(node, MappingNode):
        last: dict[str, tuple[Node, Node]] = {}
        for key, value in pairs_of(node):
            if key.value in last:
                yield (*path, key.value), line_of(last[key.value][0])
            last[key.value] = key, value
        for name, (_, value) in last.items():
            yield from _duplicates(value, (*path, name))
