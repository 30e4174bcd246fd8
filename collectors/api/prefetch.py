"""A list's pages are fetched in the background while the earlier ones are being stored."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from collectors.api.turns import waiting

Page = TypeVar("Page")


def prefetch(pages: Iterator[Page], ahead: int) -> Iterator[list[Page]]:
    """Fetch up to `ahead` pages in the background, and yield those that are ready as one batch.

    A slow server's pages come one by one. If storing is slower than fetching, it gets several at
    once, which it can store faster. A failure is raised after the pages that came before it.
    """
    pool = ThreadPoolExecutor(1)
    coming = deque([pool.submit(next, pages, None)])
    try:
        while first := _wait_for(coming.popleft()):
            batch = [first]
            while coming and coming[0].done() and not coming[0].exception():
                if (page := coming[0].result()) is None:
                    break
                batch.append(page)
                coming.popleft()
            coming.extend([pool.submit(next, pages, None) for _ in range(ahead - len(coming))])
            yield batch
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _wait_for(page: Future[Page]) -> Page:
    with waiting():
        return page.result()
