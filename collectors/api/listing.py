"""This module lists a followed resource in pages, and resumes a list that was left unfinished."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

from django.utils import timezone

from collectors.api import errors
from collectors.api.cursor import Cursor, is_revision, newest_of, version_of
from collectors.api.prefetch import prefetch
from collectors.api.scope import REWRITTEN, Change, Scope
from collectors.formats.decoding import Object, text_at
from collectors.storage.database import Pause


class _Page(NamedTuple):
    parsed: Sequence[Any]
    newest: str
    shows_restore: bool
    next_page: str
    version: str


def list_afresh(scope: Scope, version: str = "") -> None:
    """Store every object as it was at that version, or as it is now."""
    try:
        _list_pages(scope, version)
    except errors.PollError as error:
        # A token from before a restore names a future revision, which fails without a 410.
        is_stuck = scope.keeps_failing and type(error) is errors.PollError and not error.retry_after
        names_revision = version or scope.cursor.next_page
        if not names_revision or not (is_stuck or isinstance(error, errors.Expired)):
            raise
        scope.save(next_page="")
        _list_pages(scope, "")


def store_whole_list(scope: Scope, page: Object) -> None:
    """Store a list that has already been read, and that came in one page."""
    _store(scope, [_parse(scope, page)], timezone.now())


def _list_pages(scope: Scope, version: str) -> None:
    since = (scope.cursor.next_page and scope.cursor.listing_since) or timezone.now()
    token, pause = scope.cursor.next_page, Pause()
    fetched = scope.poll.client.pages(scope.resource, scope.namespace, token, version)
    for batch in prefetch(_parsed_pages(scope, fetched), scope.pages_ahead):
        _store(scope, batch, since)
        if scope.cursor.next_page:
            pause.if_due()


def _parsed_pages(scope: Scope, pages: Iterator[Object]) -> Iterator[_Page]:
    """This runs in a background thread, so it must make no query. Another fetches the pages."""
    for page in chain.from_iterable(prefetch(pages, 1)):
        yield _parse(scope, page)


def _parse(scope: Scope, page: Object) -> _Page:
    items, version = page["items"], version_of(page)
    return _Page(
        scope.parse([Change("ADDED", item) for item in items]),
        newest_of("", items),
        scope.cursor_at_start.is_contradicted_by(items),
        text_at(page, "metadata", "continue"),
        version if is_revision(version, items[:1]) else "",
    )


def _store(scope: Scope, pages: list[_Page], since: datetime) -> None:
    if any(page.shows_restore for page in pages):
        scope.record_gap(scope.poll.started, REWRITTEN)
    parsed, last = [each for page in pages for each in page.parsed], pages[-1]
    newest = max(scope.cursor.newest, *(page.newest for page in pages))
    if token := last.next_page:
        scope.save(parsed, newest=newest, next_page=token, listing_since=since, relist=True)
    else:
        scope.cursor = Cursor(last.version, scope.cursor.cluster_uid, since, newest)
        scope.save(parsed, list_began=since)
