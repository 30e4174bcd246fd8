"""Fetching a list's pages while the earlier ones are being stored."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Page = TypeVar("Page")


def prefetch(pages: Iterator[Page], most: int) -> Iterator[list[Page]]:
    """The pages in runs, each of all that have arrived. A failure follows the pages before it.

    So a slow server's pages come one by one. Where storing is the slower, it gets several at
    once, and writes each block of an index once for them all.
    """
    pool = ThreadPoolExecutor(1)
    coming = deque([pool.submit(next, pages, None)])
    try:
        while first := coming.popleft().result():
            run = [first]
            while coming and coming[0].done() and not coming[0].exception():
                if (page := coming[0].result()) is None:
                    break
                run.append(page)
                coming.popleft()
            coming.extend([pool.submit(next, pages, None) for _ in range(most - len(coming))])
            yield run
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
