"""A collector is handed a `Poll`, through which it reads a cluster and stores what it read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import msgspec
from django.db import transaction
from django.utils import timezone
from django.utils.functional import cached_property

from collectors.api.clients import Clients
from collectors.clusters.models import Source, Visit
from collectors.clusters.signals import source_data_changed
from collectors.clusters.source_kinds import SourceKind
from collectors.fields import digest
from collectors.storage.database import release_connection

if TYPE_CHECKING:
    from collectors.api.client import Client

# This key of a cursor holds the digests of what `store_if_changed` last stored.
DIGESTS = "digests"
_RELEASE = version("watchkeeper")


class Poll:
    """A poll is one run of a collector. It reads through `client`, and writes in `commit()`."""

    def __init__(
        self, source: Source, visit: Visit, clients: Clients, *, is_routine: bool = False
    ) -> None:
        self.source, self.cluster = source, source.cluster
        self._visit, self._clients = visit, clients
        # A routine poll came in its turn, after one that went well. Nobody asked for it.
        self.is_routine = is_routine
        self.started = timezone.now()
        self.behind = False
        self.has_stored = False
        self.has_changed_data = False
        self.has_found_objects = False
        # This is the first head revision that this poll has caught up to.
        self.head = ""

    @cached_property
    def client(self) -> "Client":
        return self._clients.new()

    @property
    def namespaces(self) -> list[str]:
        """Return the namespaces to read, in which "" stands for the whole cluster."""
        return self.cluster.namespaces or [""]

    @contextmanager
    def commit(self, *, changes_data: bool = True, **cursor: Any) -> Iterator[None]:
        """Open one short transaction, which also saves the cursor's keys. Make no request inside.

        Nothing is written if the lease was lost or the cluster deleted. The cluster is assessed
        again afterwards, unless `changes_data` is false and `note_change` isn't called.
        """
        source = self.source
        before = source.cursor, source.saved
        try:
            with transaction.atomic():
                self.cluster.lock()
                self._visit.check_held()
                source.cursor = {**source.cursor, **cursor}
                if any(source.saved.cursor.get(key) != value for key, value in cursor.items()):
                    source.save_cursor()
                yield
                if changes_data:
                    self.note_change()
                self.has_stored = True
        except BaseException:
            source.cursor, source.saved = before
            raise
        release_connection()

    def move_cursor(self, **cursor: Any) -> None:
        """Set keys of the cursor that cover no rows. They are saved with whatever is saved next."""
        self.source.cursor = {**self.source.cursor, **cursor}
        self.has_stored = True

    def store_if_changed(
        self, key: str, value: object, store: Callable[[], object], **cursor: Any
    ) -> None:
        """Call `store` inside `commit()`, unless the last poll stored this value under this key.

        `store` returns whether it changed any data. It is called at least once a day. The keys in
        `cursor` are saved in the same transaction.
        """
        known = self.source.cursor.get(DIGESTS, {})
        encoded = msgspec.json.encode(value, order="sorted", enc_hook=str)
        fresh = f"{digest(_RELEASE, self.started.date(), encoded.decode()):x}"
        if self.is_routine and known.get(key) == fresh:
            return
        with self.commit(changes_data=False, **{DIGESTS: {**known, key: fresh}}, **cursor):
            if store():
                self.note_change()

    def list_again(self) -> None:
        """Have every resource that the source has followed listed again, when it is next read."""
        cursors = {key: it for key, it in self.source.cursor.items() if key != DIGESTS}
        marked = {key: it | {"relist": True} for key, it in cursors.items() if isinstance(it, dict)}
        self.source.cursor = self.source.cursor | marked

    def read_up_to(self, head: str) -> dict[str, Any]:
        """Return the fields of a cursor that say that all up to this revision has been read.

        These two can move at every poll without a write of the source's row.
        """
        self.head = self.head or head
        return {"read_at": self.started, "last_head": self.head}

    def note_change(self) -> None:
        """Say that the source's data changed. Call it inside `commit()`."""
        self.has_changed_data = True
        source_data_changed.send(self.cluster, source=self.source.name)

    def record_gap(self, start: datetime, end: datetime, reason: str) -> None:
        """Record a time for which this source's data is missing. Call it inside `commit()`."""
        self.cluster.record_gap(self.source.name, start, end, reason)


@dataclass(frozen=True)
class Collector(SourceKind):
    """A collector is a kind of source, together with the function that polls it."""

    collect: Callable[[Poll], None]
