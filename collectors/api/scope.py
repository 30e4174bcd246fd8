"""A scope is a followed resource in one namespace, or in all. Each has a cursor of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from collectors.api.cursor import Cursor
from collectors.api.polling import Poll
from collectors.api.resources import Resource
from collectors.clusters.signals import cluster_rewritten
from collectors.formats.decoding import Object

RELIST_AFTER_FAILURES = 3
REWRITTEN = "The cluster was rebuilt, or its etcd was restored."


class Change(NamedTuple):
    """A change is one version of an object.

    It is MODIFIED only if the version before it was handed over too. It is ADDED if the object
    is new, or if earlier versions may have been missed, as with any object in a list.
    """

    type: Literal["ADDED", "MODIFIED", "DELETED"]
    object: Object


@dataclass
class Scope:
    """A scope saves what was read together with its cursor. `Follower` explains the fields."""

    poll: Poll
    resource: Resource
    namespace: str
    parse: Callable[[Sequence[Change]], Sequence[Any]]
    store: Callable[[Sequence[Any]], object]
    listed: Callable[[str, datetime], object]
    pages_ahead: int
    notes_changes: bool

    def __post_init__(self) -> None:
        self.key = f"{self.resource}/{self.namespace}"
        self.cursor = msgspec.convert(self.poll.source.cursor.get(self.key, {}), Cursor)
        self.cursor_at_start = self.cursor

    @property
    def last_read(self) -> float:
        return self.cursor.read_at.timestamp() if self.cursor.read_at else 0

    @property
    def keeps_failing(self) -> bool:
        return self.poll.source.failures + 1 >= RELIST_AFTER_FAILURES

    def forget_position(self, cluster_uid: str) -> None:
        """Drop the versions in the cursor, as they mean nothing to the server that answers now."""
        self.cursor = Cursor(cluster_uid=cluster_uid, read_at=self.cursor.read_at)
        self.cursor_at_start = self.cursor

    def record_gap(self, end: datetime, reason: str) -> None:
        """Record a gap from the last complete read until `end`."""
        if (start := self.cursor_at_start.read_at) and start < end:
            with self.poll.commit(**{self.key: msgspec.to_builtins(self.cursor)}):
                self.poll.record_gap(start, end, reason)
                if reason == REWRITTEN:
                    source = self.poll.source
                    cluster_rewritten.send(source.cluster, source=source.name, since=start)

    def save(
        self, parsed: Sequence[Any] = (), list_began: datetime | None = None, **moves: Any
    ) -> None:
        """Store the parsed changes, and set the cursor's fields in `moves`, in one transaction."""
        cursor = replace(self.cursor, **moves)
        saved = {self.key: msgspec.to_builtins(cursor)}
        if parsed or list_began:
            with self.poll.commit(changes_data=self.notes_changes, **saved):
                if parsed:
                    self.poll.has_found_objects = True
                    self.store(parsed)
                if list_began:
                    self.listed(self.namespace, list_began)
        else:
            self.poll.move_cursor(**saved)
        self.cursor = cursor
