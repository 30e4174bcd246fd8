"""A cursor says how far a resource has been read, in terms of the cluster's resourceVersions."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from collectors.formats.decoding import Object, text_at


class Cursor(msgspec.Struct, omit_defaults=True, frozen=True):
    # The next watch starts after this resourceVersion.
    version: str = ""
    cluster_uid: str = ""
    # The stored data was last known to be complete at this time.
    read_at: datetime | None = None
    # This is the latest creationTimestamp that was stored, so it is by the API server's clock.
    newest: str = ""
    # This was the server's newest revision at the last poll whose watch caught up.
    last_head: str = ""
    # A fresh list is to follow once the watch has caught up.
    relist: bool = False
    # The watch had to skip the changes after the first of these versions, up to the second.
    skipped: tuple[str, str] | None = None
    # This is the continue token of an unfinished list, which began at `listing_since`.
    next_page: str = ""
    listing_since: datetime | None = None

    def is_contradicted_by(self, objects: Iterable[Object]) -> bool:
        """Return whether an object is newer than all that was read, yet behind the cursor.

        Only an etcd that was restored, and so counts the same revisions again, can hold one.
        """
        read_to = self.skipped[0] if self.skipped else self.version
        return any(
            _created(item) > self.newest and has_reached(read_to, version_of(item))
            for item in objects
        )


def version_of(item: Object) -> str:
    return text_at(item, "metadata", "resourceVersion")


def is_revision(list_version: str, items: Iterable[Object]) -> bool:
    """Return whether a list's version is a point in history, from which a watch can resume.

    An aggregated server may keep no history. Kyverno's reports-server calls every list "1".
    """
    is_constant = list_version in ("", "1")
    return not is_constant and not any(is_before(list_version, version_of(it)) for it in items)


def newest_of(newest: str, objects: Iterable[Object]) -> str:
    return max([newest, *map(_created, objects)])


def is_before(version: str, other: str) -> bool:
    """Only numbers can be compared. They are etcd's revisions, unless another store is in use."""
    return version.isdecimal() and other.isdecimal() and int(version) < int(other)


def has_reached(version: str, goal: str) -> bool:
    return bool(version) and (version == goal or is_before(goal, version))


def _created(item: Object) -> str:
    """The API server writes this in UTC and whole seconds, so the text sorts as the time does."""
    return text_at(item, "metadata", "creationTimestamp")
