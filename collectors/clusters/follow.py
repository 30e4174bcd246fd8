"""Keeping up with a resource: list it once, then resume a short watch at every poll.

docs/polling.md gives the reason for each rule.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec
from django.utils import timezone

from collectors.clusters.errors import Expired, Forbidden, NotFound, OutOfTime, PollError
from collectors.clusters.models import State
from collectors.clusters.polling import Poll
from collectors.clusters.resources import Resource
from collectors.decoding import Object, text_at

BATCH = 500
RELIST_AFTER_FAILURES = 3


class Change(NamedTuple):
    type: Literal["ADDED", "MODIFIED", "DELETED"]  # a listed object is ADDED
    object: Object


class Cursor(msgspec.Struct, omit_defaults=True):
    version: str = ""  # every change up to this resourceVersion is stored
    cluster_uid: str = ""
    read_at: datetime | None = None  # when the stored data was last known to be complete
    relist: bool = False  # list afresh once the watch has caught up
    next_page: str = ""  # of a list that isn't finished, and began at `listing_since`
    listing_since: datetime | None = None


@dataclass
class Follower:
    """Hands `store` a resource's changes, in order, in the transactions that save the cursor."""

    poll: Poll
    resource: Resource
    store: Callable[[Sequence[Change]], object]
    # Called as a list ends, with its namespace ("" for all) and the time that it began.
    # Whatever is in that namespace and wasn't handed to `store` since then has been deleted.
    listed: Callable[[str, datetime], object] = lambda namespace, since: None
    # How long the cluster keeps these objects. A longer silence is recorded as a gap.
    lifetime: timedelta | None = None

    def follow(self) -> None:
        """A namespace that is denied fails the source, but only after the others are read."""
        namespaces = self.poll.namespaces if self.resource.namespaced else [""]
        scopes = [_Scope(self, namespace) for namespace in namespaces]
        denials = []
        for scope in sorted(scopes, key=lambda scope: scope.last_read):
            try:
                scope.catch_up()
            except Forbidden as denial:
                denials.append(denial)
            except OutOfTime:
                self.poll.behind = True
        if denials:
            raise denials[0]

    @cached_property
    def cluster_uid(self) -> str:
        try:
            return text_at(
                self.poll.client.get("/api/v1/namespaces/kube-system"), "metadata", "uid"
            )
        except (Forbidden, NotFound):
            return ""


class _Scope:
    """One resource in one namespace, or in all. Each has a cursor of its own."""

    def __init__(self, follower: Follower, namespace: str) -> None:
        self.follower, self.poll, self.namespace = follower, follower.poll, namespace
        self.key = f"{follower.resource}/{namespace}"
        self.cursor = msgspec.convert(self.poll.source.cursor.get(self.key, {}), Cursor)

    @property
    def last_read(self) -> float:
        return self.cursor.read_at.timestamp() if self.cursor.read_at else 0

    def catch_up(self) -> None:
        page = self.poll.client.page(self.follower.resource, self.namespace, limit=1)
        head = text_at(page, "metadata", "resourceVersion")
        self.check_for_gaps(head)
        if self.cursor.version and not self.cursor.next_page:
            source = self.poll.source
            was_out = source.is_overdue or (source.failures and source.outcome != State.FORBIDDEN)
            self.cursor.relist = self.cursor.relist or bool(was_out)
            if self.watch_to(head) and not self.cursor.relist:
                self.save(read_at=self.poll.started)
                return
        self.list_afresh()

    def check_for_gaps(self, head: str) -> None:
        cursor, uid, now = self.cursor, self.follower.cluster_uid, self.poll.started
        replaced = bool(uid and cursor.cluster_uid and uid != cursor.cluster_uid)
        gap = None
        if replaced or _is_before(head, cursor.version):
            gap = now, "The cluster was rebuilt, or its etcd was restored."
            self.cursor = Cursor(read_at=cursor.read_at)
        elif self.follower.lifetime:
            gap = now - self.follower.lifetime, "Nothing was read until after these had expired."
        self.cursor.cluster_uid = uid or cursor.cluster_uid
        if gap and cursor.read_at and cursor.read_at < gap[0]:
            with self.poll.commit(**{self.key: msgspec.to_builtins(self.cursor)}):
                self.poll.record_gap(cursor.read_at, *gap)

    def watch_to(self, head: str) -> bool:
        """False if the watch can't be resumed."""
        try:
            while head != self.cursor.version and not _is_before(head, self.cursor.version):
                if not self.watch_round(head):
                    break
        except Expired:
            return False
        except OutOfTime:
            raise
        except PollError as error:
            if self.poll.source.failures + 1 < RELIST_AFTER_FAILURES or error.retry_after:
                raise
            return False
        return True

    def watch_round(self, head: str) -> bool:
        """Whether any object changed. The cursor moves to a line's version, never to `head`."""
        changes: list[Change] = []
        version, changed = self.cursor.version, False
        try:
            for line in self.poll.client.watch(self.follower.resource, self.namespace, version):
                version = line["object"]["metadata"]["resourceVersion"]
                if line.get("type") != "BOOKMARK":
                    changes.append(Change(line.get("type", "MODIFIED"), line["object"]))
                    changed = True
                if len(changes) == BATCH:
                    self.save(changes, version=version)
                    changes = []
                if version == head or _is_before(head, version):
                    break
        except PollError:
            # The complete lines are good, and after a 410 they can't be had again.
            self.save(changes, version=version)
            raise
        if version != self.cursor.version:
            self.save(changes, version=version)
        return changed

    def list_afresh(self) -> None:
        try:
            self.list_pages()
        except Expired:
            self.save(next_page="")
            self.list_pages()

    def list_pages(self) -> None:
        """A list that runs out of time carries on at the next poll."""
        since = (self.cursor.next_page and self.cursor.listing_since) or timezone.now()
        while True:
            query = {"continue": self.cursor.next_page}
            page = self.poll.client.page(self.follower.resource, self.namespace, **query)
            changes = [Change("ADDED", item) for item in page["items"]]
            if token := text_at(page, "metadata", "continue"):
                self.save(changes, next_page=token, listing_since=since, relist=True)
                continue
            version = text_at(page, "metadata", "resourceVersion")
            self.cursor = Cursor(version, self.cursor.cluster_uid, read_at=since)
            self.save(changes, list_began=since)
            return

    def save(
        self, changes: Sequence[Change] = (), list_began: datetime | None = None, **moves: object
    ) -> None:
        cursor = msgspec.structs.replace(self.cursor, **moves)
        with self.poll.commit(**{self.key: msgspec.to_builtins(cursor)}):
            if changes:
                self.follower.store(changes)
            if list_began:
                self.follower.listed(self.namespace, list_began)
        self.cursor = cursor


def _is_before(version: str, other: str) -> bool:
    """resourceVersions are etcd's revisions, unless another store is behind the server."""
    return version.isdecimal() and other.isdecimal() and int(version) < int(other)
