"""These records say where an object was kept, which decides how far it can be judged."""

from dataclasses import dataclass
from typing import NamedTuple

from collectors.formats.safeyaml import Node, ScalarNode
from collectors.manifests.fields import FieldPath, overlap


class Lines(NamedTuple):
    """This turns the line numbers of a piece of text into those of its file."""

    before: int = 0
    # This is 0 for text in a quoted or folded string, which is all on the string's first line.
    step: int = 1

    def in_file(self, line: int) -> int:
        return self.before + self.step * line

    def inside(self, string: Node) -> "Lines":
        """Return the numbering of the text that a string holds."""
        is_literal = isinstance(string, ScalarNode) and string.style == "|"
        return Lines(self.in_file(string.line), self.step * is_literal)


@dataclass(frozen=True)
class Context:
    """The defaults describe an object that stands by itself, and is applied as it was typed."""

    # This is the path from the outermost object to this one.
    within: FieldPath = ()
    wrapper_name: str = ""
    # The objects of one document that have the same destination are applied to the same cluster.
    destination: FieldPath = ()
    # Something else may add fields to it: the object that is already on the cluster, or an overlay.
    may_be_partial: bool = False
    # It is in a ConfigMap, so the object that refers to that, such as a NodePool, picks its nodes.
    is_in_config_map: bool = False
    # A template fills in these fields.
    templated: tuple[FieldPath, ...] = ()
    # A template adds some of its lines, or leaves some out.
    has_gaps: bool = False

    def is_templated(self, path: FieldPath) -> bool:
        return any(overlap(path, each) for each in self.templated)
