import threading

import pytest

from collectors.api.prefetch import prefetch
from tests.lab.processes import wait_for


def test_pages_that_arrive_meanwhile_come_in_one_run():
    fetched = threading.Event()

    def pages():
        yield from (b"a", b"b", b"c")
        fetched.set()

    runs = prefetch(pages(), 5)
    assert next(runs) == [b"a"]
    assert fetched.wait(10)
    assert list(runs) == [[b"b", b"c"]]


def test_a_failure_follows_the_pages_before_it():
    def pages():
        yield from (b"a", b"b")
        raise OSError("cut")

    read = []
    with pytest.raises(OSError, match="cut"):  # noqa: PT012
        for run in prefetch(pages(), 5):
            read += run
    assert read == [b"a", b"b"]


def test_no_more_pages_wait_than_were_asked_for():
    fetched = []

    def pages():
        while True:
            fetched.append(b"a")
            yield b"a"

    runs = prefetch(pages(), 3)
    next(runs)
    wait_for(lambda: len(fetched) > 3)
    assert len(fetched) == 1 + 3
