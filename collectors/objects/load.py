"""This loads the stored objects of some clusters, and says which kinds were read at all."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from collectors.clusters.models import Cluster
from collectors.formats.decoding import Object
from collectors.objects.kinds import Kind
from collectors.objects.models import Listing, StoredObject
from collectors.storage.bulk import ids_in


@dataclass
class ObjectList:
    """These are a cluster's objects of one kind. Without `is_read`, an empty list says nothing."""

    items: list[Object] = field(default_factory=list)
    # This is true if a poll listed the kind, or a file held a list or an object of it.
    is_read: bool = False
    # This is true if a poll listed the kind, and so no other object of it exists.
    is_polled: bool = False


def load_objects(
    clusters: Sequence[Cluster], kinds: Sequence[Kind]
) -> dict[int, dict[Kind, ObjectList]]:
    """Return the objects by cluster id and kind, sorted by namespace and name, in two queries."""
    lists = {cluster.pk: {kind: ObjectList() for kind in kinds} for cluster in clusters}
    by_name = {(kind.group, kind.name): kind for kind in kinds}
    wanted = {"cluster__in": ids_in(lists), "kind__in": [kind.name for kind in kinds]}
    listings = Listing.objects.filter(**wanted).values_list("cluster", "group", "kind", "is_polled")
    for pk, group, name, is_polled in listings:
        if kind := by_name.get((group, name)):
            lists[pk][kind] = ObjectList(is_read=True, is_polled=is_polled)
    rows = StoredObject.objects.filter(**wanted).order_by("namespace", "name")
    for pk, group, name, body in rows.values_list("cluster", "group", "kind", "body"):
        if kind := by_name.get((group, name)):
            lists[pk][kind].items.append(msgspec.json.decode(body))
    return lists
