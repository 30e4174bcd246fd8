"""A `Follower` keeps up with a resource: it lists it once, then resumes a watch at every poll.

docs/polling.md gives the reason for each rule.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from msgspec.structs import replace

from collectors.api import errors
from collectors.api.cursor import is_before, is_revision, version_of
from collectors.api.listing import list_afresh, store_whole_list
from collectors.api.polling import Poll
from collectors.api.resources import Resource
from collectors.api.scope import REWRITTEN, Change, Scope
from collectors.api.turns import side_by_side
from collectors.api.watching import watch_to
from collectors.formats.decoding import Object, text_at

__all__ = ["Change", "Follower"]

EXPIRED = "Nothing was read until after these had expired."


@dataclass
class Follower:
    """This hands `store` a resource's changes, in order, in transactions that save the cursor."""

    poll: Poll
    resource: Resource
    store: Callable[[Sequence[Any]], object]
    # This is called as a list ends, with its namespace ("" for all) and the time that it began.
    # Whatever is in that namespace and wasn't handed to `store` since then has been deleted.
    listed: Callable[[str, datetime], object] = lambda namespace, since: None
    # The cluster keeps these objects for this long. A longer silence is recorded as a gap.
    lifetime: timedelta | None = None
    # This turns changes into what `store` is handed, outside the transaction.
    parse: Callable[[Sequence[Change]], Sequence[Any]] = list
    # This many pages of a list are fetched and parsed while earlier ones are being stored.
    pages_ahead: int = 1
    # If this is false, `store` and `listed` call `poll.note_change()` when they change something.
    notes_changes: bool = True

    def follow(self) -> None:
        """A namespace that fails makes the source fail, but only after the others are read."""
        namespaces = self.poll.namespaces if self.resource.namespaced else [""]
        failures = []

        def catch_up(scope: Scope) -> None:
            try:
                self._catch_up(scope)
            except errors.OutOfTime:
                self.poll.behind = True
            except errors.PollError as failure:
                if failure.is_cluster_wide:
                    raise
                failures.append(failure)

        scopes = sorted(map(self._scope, namespaces), key=lambda scope: scope.last_read)
        side_by_side(partial(catch_up, scope) for scope in scopes)
        if failures:
            raise failures[0]

    def _scope(self, namespace: str) -> Scope:
        handlers = self.parse, self.store, self.listed
        options = self.pages_ahead, self.notes_changes
        return Scope(self.poll, self.resource, namespace, *handlers, *options)

    def _catch_up(self, scope: Scope) -> None:
        first = self.poll.client.head(self.resource, scope.namespace)
        head = version_of(first)
        self.poll.has_found_objects |= bool(first["items"])
        if not is_revision(head, first["items"]):
            self._list_unwatchable(scope, first)
            return
        self._check_for_gaps(scope, head, first["items"])
        if scope.cursor.next_page:
            list_afresh(scope)  # It shows an earlier poll's revision, so the watch follows it.
        elif self.poll.source.was_out_since(scope.cursor.read_at):
            scope.cursor = replace(scope.cursor, relist=True)
        if not scope.cursor.version or not watch_to(scope, head):
            list_afresh(scope)
        elif scope.cursor.relist:
            # A list of any later revision would hide the changes since the watch ended.
            watched_to = scope.cursor.version
            list_afresh(scope, watched_to if is_before(head, watched_to) else head)
        else:
            scope.save(**self.poll.read_up_to(head))

    def _list_unwatchable(self, scope: Scope, first: Object) -> None:
        """Such a server may ignore `limit` too, and then its first page is the whole list."""
        scope.forget_position(scope.cursor.cluster_uid)
        if text_at(first, "metadata", "continue"):
            list_afresh(scope)
        else:
            store_whole_list(scope, first)

    def _check_for_gaps(self, scope: Scope, head: str, sample: list[Object]) -> None:
        cursor = scope.cursor
        uid = self.poll.client.kube_system_uid or cursor.cluster_uid
        is_rebuilt = cursor.cluster_uid not in ("", uid)
        if is_rebuilt or is_before(head, cursor.version) or cursor.is_contradicted_by(sample):
            scope.forget_position(uid)
            scope.record_gap(self.poll.started, REWRITTEN)
        else:
            scope.cursor = replace(cursor, cluster_uid=uid)
            if self.lifetime:
                scope.record_gap(self.poll.started - self.lifetime, EXPIRED)
