"""Keeping up with a resource: list it once, then resume a short watch at every poll.

docs/polling.md gives the reason for each rule.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from typing import Any, Literal, NamedTuple

import msgspec
from django.utils import timezone
from msgspec.structs import replace

from collectors.api import errors
from collectors.api.cursor import Cursor, has_reached, is_before, newest_of
from collectors.api.polling import Poll
from collectors.api.prefetch import prefetch
from collectors.api.resources import Resource
from collectors.formats.decoding import Object, text_at
from collectors.storage.database import Pause

BATCH = 500
RELIST_AFTER_FAILURES = 3
REWRITTEN = "The cluster was rebuilt, or its etcd was restored."
EXPIRED = "Nothing was read until after these had expired."


class Change(NamedTuple):
    type: Literal["ADDED", "MODIFIED", "DELETED"]  # a listed object is ADDED
    object: Object


class _Page(NamedTuple):
    parsed: Sequence[Any]
    newest: str
    is_contradiction: bool
    next_page: str
    version: str


@dataclass
class Follower:
    """Hands `store` a resource's changes, in order, in the transactions that save the cursor."""

    poll: Poll
    resource: Resource
    store: Callable[[Sequence[Any]], object]
    # Called as a list ends, with its namespace ("" for all) and the time that it began.
    # Whatever is in that namespace and wasn't handed to `store` since then has been deleted.
    listed: Callable[[str, datetime], object] = lambda namespace, since: None
    # How long the cluster keeps these objects. A longer silence is recorded as a gap.
    lifetime: timedelta | None = None
    # Makes what `store` is handed, outside the transaction. A list's pages wait in this form.
    parse: Callable[[Sequence[Change]], Sequence[Any]] = list
    pages_ahead: int = 1

    def follow(self) -> None:
        """A namespace that fails fails the source, but only after the others are read."""
        namespaces = self.poll.namespaces if self.resource.namespaced else [""]
        scopes = [_Scope(self, namespace) for namespace in namespaces]
        failures = []
        for scope in sorted(scopes, key=lambda scope: scope.last_read):
            try:
                scope.catch_up()
            except errors.OutOfTime:
                self.poll.behind = True
            except errors.PollError as failure:
                if failure.is_cluster_wide:
                    raise
                failures.append(failure)
        if failures:
            raise failures[0]


class _Scope:
    """One resource in one namespace, or in all. Each has a cursor of its own."""

    def __init__(self, follower: Follower, namespace: str) -> None:
        self.follower, self.poll, self.namespace = follower, follower.poll, namespace
        self.key = f"{follower.resource}/{namespace}"
        self.cursor = msgspec.convert(self.poll.source.cursor.get(self.key, {}), Cursor)
        self.inherited = self.cursor

    @property
    def last_read(self) -> float:
        return self.cursor.read_at.timestamp() if self.cursor.read_at else 0

    @property
    def keeps_failing(self) -> bool:
        return self.poll.source.failures + 1 >= RELIST_AFTER_FAILURES

    def catch_up(self) -> None:
        first = self.poll.client.page(self.follower.resource, self.namespace, limit=1)
        head = text_at(first, "metadata", "resourceVersion")
        self.check_for_gaps(head, first["items"])
        if self.cursor.next_page:
            self.list_afresh()  # it shows an earlier poll's revision, so the watch follows
        elif self.poll.source.was_out_since(self.cursor.read_at):
            self.cursor = replace(self.cursor, relist=True)
        if self.cursor.version and self.watch_to(head) and not self.cursor.relist:
            self.save(read_at=self.poll.started)
        else:
            self.list_afresh()

    def check_for_gaps(self, head: str, sample: list[Object]) -> None:
        cursor, lifetime = self.cursor, self.follower.lifetime
        uid = self.poll.client.kube_system_uid or cursor.cluster_uid
        replaced = cursor.cluster_uid not in ("", uid)
        if replaced or is_before(head, cursor.version) or cursor.is_contradicted_by(sample):
            self.cursor = self.inherited = Cursor(cluster_uid=uid, read_at=cursor.read_at)
            self.record_gap(self.poll.started, REWRITTEN)
        else:
            self.cursor = replace(cursor, cluster_uid=uid)
            if lifetime:
                self.record_gap(self.poll.started - lifetime, EXPIRED)

    def record_gap(self, end: datetime, reason: str) -> None:
        if (start := self.inherited.read_at) and start < end:
            with self.poll.commit(**{self.key: msgspec.to_builtins(self.cursor)}):
                self.poll.record_gap(start, end, reason)

    def watch_to(self, head: str) -> bool:
        """False if the watch can't be resumed."""
        try:
            while not has_reached(self.cursor.version, head) and self.watch_round(head):
                pass
        except errors.Expired:
            return False
        except errors.Forbidden:
            self.list_afresh()  # a role may allow that much, and the state names what it lacks
            raise
        except errors.PollError as error:
            if isinstance(error, errors.OutOfTime) or error.retry_after or not self.keeps_failing:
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
                    self.save_changes(changes, version)
                    changes = []
                if has_reached(version, head):
                    break
        except errors.PollError:
            # The complete lines are good, and after a 410 they can't be had again.
            self.save_changes(changes, version)
            raise
        if version != self.cursor.version:
            self.save_changes(changes, version)
        return changed

    def list_afresh(self) -> None:
        try:
            self.list_pages()
        except errors.PollError as error:
            # A token from before a restore names a future revision, which is no 410.
            stuck = self.keeps_failing and type(error) is errors.PollError and not error.retry_after
            if not self.cursor.next_page or not (stuck or isinstance(error, errors.Expired)):
                raise
            self.save(next_page="")
            self.list_pages()

    def list_pages(self) -> None:
        """A list that runs out of time carries on at the next poll."""
        since = (self.cursor.next_page and self.cursor.listing_since) or timezone.now()
        pause = Pause()
        for run in prefetch(self.parsed_pages(), self.follower.pages_ahead):
            if any(page.is_contradiction for page in run):
                self.record_gap(self.poll.started, REWRITTEN)
            parsed, last = [each for page in run for each in page.parsed], run[-1]
            newest = max(self.cursor.newest, *(page.newest for page in run))
            if token := last.next_page:
                self.save(parsed, newest=newest, next_page=token, listing_since=since, relist=True)
                pause.if_due()
            else:
                self.cursor = Cursor(last.version, self.cursor.cluster_uid, since, newest)
                self.save(parsed, list_began=since)

    def parsed_pages(self) -> Iterator[_Page]:
        """Runs in another thread, so it makes no query. A third waits for the server."""
        resource, token = self.follower.resource, self.cursor.next_page
        pages = self.poll.client.pages(resource, self.namespace, token)
        for page in chain.from_iterable(prefetch(pages, 1)):
            yield _Page(
                self.follower.parse([Change("ADDED", item) for item in page["items"]]),
                newest_of("", page["items"]),
                self.inherited.is_contradicted_by(page["items"]),
                text_at(page, "metadata", "continue"),
                text_at(page, "metadata", "resourceVersion"),
            )

    def save_changes(self, changes: Sequence[Change], version: str) -> None:
        newest = newest_of(self.cursor.newest, (change.object for change in changes))
        self.save(self.follower.parse(changes), newest=newest, version=version)

    def save(
        self, parsed: Sequence[Any] = (), list_began: datetime | None = None, **moves: Any
    ) -> None:
        cursor = replace(self.cursor, **moves)
        changes_data = bool(parsed or list_began)
        with self.poll.commit(changes_data=changes_data, **{self.key: msgspec.to_builtins(cursor)}):
            if parsed:
                self.follower.store(parsed)
            if list_began:
                self.follower.listed(self.namespace, list_began)
        self.cursor = cursor
