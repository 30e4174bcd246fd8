"""A row is a change as a table shows it."""

from collections.abc import Iterable
from dataclasses import dataclass

from collectors.clusters.models import Cluster
from collectors.findings.models import Change, ChangeTone
from dashboard.timeline.formatting import before_url, describe, story_url
from dashboard.timeline.queries import Places


@dataclass(frozen=True)
class Row:
    change: Change
    cluster: Cluster
    # This says how the change is related to what was asked about, if it is.
    relation: str = ""

    @property
    def tone(self) -> str:
        return str(ChangeTone(self.change.tone))

    @property
    def text(self) -> str:
        return describe(self.change)

    @property
    def url(self) -> str:
        it = self.change
        return it.url or story_url(self.cluster.name, it.kind, it.namespace, it.name)

    @property
    def before_url(self) -> str:
        it = self.change
        about = {"kind": it.kind, "namespace": it.namespace, "name": it.name, "node": it.node}
        return before_url(self.cluster.name, it.time, **about)


def rows_of(changes: Iterable[Change], places: Places) -> list[Row]:
    return [Row(it, places.place_of(it.cluster_id, it.managed_cluster)) for it in changes]
