"""A node gives the labels that place it in a pool, and the capacity that a config must fit."""

from dataclasses import dataclass
from fractions import Fraction

from collectors.formats.decoding import Object, text_at
from collectors.formats.labels import labels_at
from collectors.kubelet.syntax.quantities import quantity_or_none

RESOURCES = ("cpu", "memory", "ephemeral-storage")

_NOTHING = Fraction(0)


@dataclass(frozen=True)
class Node:
    name: str
    labels: dict[str, str]
    amounts: dict[str, str]

    def capacity(self, resource: str) -> Fraction:
        """Return the node's amount of a resource, or zero if the Node doesn't say."""
        return max(quantity_or_none(self.amounts.get(resource, "")) or _NOTHING, _NOTHING)


def parse_node(body: Object) -> Node:
    labels, amounts = labels_at(body, "metadata", "labels"), labels_at(body, "status", "capacity")
    return Node(text_at(body, "metadata", "name"), labels, amounts)
