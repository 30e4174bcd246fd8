"""This tells how a change is related to an object: by its node, pool, owner or namespace."""

from dataclasses import dataclass

from django.utils.functional import cached_property

from collectors.findings.models import Change
from collectors.health.parts import Parts
from collectors.objects.kinds import KUBELET_CONFIG, NODE, POOL
from dashboard.events.owners import Ref, name_fits
from dashboard.events.story import story_of


@dataclass(frozen=True)
class Focus:
    """This is the object that was asked about. Any field may be empty."""

    parts: Parts
    kind: str
    namespace: str
    name: str
    node: str

    def relation_to(self, change: Change) -> tuple[int, str] | None:
        """Return how near the change is, with 0 the nearest, and the words for that."""
        ref, node = Ref(change.kind, change.name), change.node or _node_named(change)
        is_near = bool(self.namespace) and change.namespace == self.namespace
        relations = (
            (
                "The same object",
                ref == (self.kind, self.name) and (is_near or not change.namespace),
            ),
            ("The same node", node and node == self._node),
            ("Its pool", ref.kind == POOL.name and ref.name in self._pools),
            ("Configures its pool", ref.kind == KUBELET_CONFIG.name and self._configured_by(ref)),
            (
                "The same owner",
                is_near and any(it == ref or name_fits(it, ref) for it in self._owners),
            ),
            ("The same namespace", is_near),
            ("A node of its pool", ref.kind == NODE.name and self._is_in_pool(ref.name)),
        )
        return next(((rank, words) for rank, (words, holds) in enumerate(relations) if holds), None)

    def _configured_by(self, config: Ref) -> bool:
        return not self._pools.isdisjoint(self.parts.pools_configured_by(config.name))

    def _is_in_pool(self, node: str) -> bool:
        return self.parts.pool_of.get(node) in self._pools

    @cached_property
    def _node(self) -> str:
        if self.kind == NODE.name or self.node or self.kind != "Pod":
            return self.name if self.kind == NODE.name else self.node
        events = self.parts.cluster.events.filter(object=self.name, namespace=self.namespace)
        return events.exclude(node="").values_list("node", flat=True).last() or ""

    @cached_property
    def _pools(self) -> set[str]:
        if self.kind == KUBELET_CONFIG.name:
            return self.parts.pools_configured_by(self.name)
        pool = self.name if self.kind == POOL.name else self.parts.pool_of.get(self._node)
        return {pool} if pool else set()

    @cached_property
    def _owners(self) -> list[Ref]:
        ref = Ref(self.kind, self.name)
        story = story_of(self.parts.cluster, self.namespace, ref)
        return [ref, *(relative.ref for relative in story.ancestors)]


def _node_named(change: Change) -> str:
    return change.name if change.kind == NODE.name else ""
