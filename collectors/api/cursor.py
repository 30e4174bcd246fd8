"""How far a resource has been read, and how to tell that the cluster's history was rewritten."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from collectors.formats.decoding import Object, text_at


class Cursor(msgspec.Struct, omit_defaults=True, frozen=True):
    version: str = ""  # every change up to this resourceVersion is stored
    cluster_uid: str = ""
    read_at: datetime | None = None  # when the stored data was last known to be complete
    newest: str = ""  # the latest creationTimestamp stored, so by the API server's clock
    relist: bool = False  # list afresh once the watch has caught up
    next_page: str = ""  # of a list that isn't finished, and began at `listing_since`
    listing_since: datetime | None = None

    def is_contradicted_by(self, objects: Iterable[Object]) -> bool:
        """Whether one has a version that was passed, yet was created after all that was read.

        Only an etcd that was restored, and so counts the same revisions again, can hold that.
        """
        return any(
            _created(item) > self.newest
            and has_reached(self.version, text_at(item, "metadata", "resourceVersion"))
            for item in objects
        )


def newest_of(newest: str, objects: Iterable[Object]) -> str:
    return max([newest, *map(_created, objects)])


def is_before(version: str, other: str) -> bool:
    """resourceVersions are etcd's revisions, unless another store is behind the server."""
    return version.isdecimal() and other.isdecimal() and int(version) < int(other)


def has_reached(version: str, goal: str) -> bool:
    return bool(version) and (version == goal or is_before(goal, version))


def _created(item: Object) -> str:
    """The API server writes it in UTC and whole seconds, so the text sorts as the time does."""
    return text_at(item, "metadata", "creationTimestamp")
