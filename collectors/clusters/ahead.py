"""Fetching a list's pages while the earlier ones are being stored."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

AHEAD_BYTES = 6 * 2**20


def read_ahead(pages: Iterator[bytes]) -> Iterator[list[bytes]]:
    """The pages in runs, each of all that have arrived. A failure follows the pages before it.

    So a slow server's pages come one by one. Where storing is the slower, it gets several at
    once, and writes each block of an index once for them all.
    """
    pool = ThreadPoolExecutor(1)
    coming = deque([pool.submit(next, pages, b"")])
    try:
        while first := coming.popleft().result():
            run = [first]
            while coming and coming[0].done() and not coming[0].exception() and coming[0].result():
                run.append(coming.popleft().result())
            while len(coming) < max(1, AHEAD_BYTES // max(2**19, *map(len, run))):
                coming.append(pool.submit(next, pages, b""))
            yield run
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
