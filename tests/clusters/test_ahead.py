import threading

import pytest

from collectors.clusters import ahead
from collectors.clusters.ahead import read_ahead
from tests.lab.processes import wait_for


def test_pages_that_arrive_meanwhile_come_in_one_run():
    fetched = threading.Event()

    def pages():
        yield from (b"a", b"b", b"c")
        fetched.set()

    runs = read_ahead(pages())
    assert next(runs) == [b"a"]
    assert fetched.wait(10)
    assert list(runs) == [[b"b", b"c"]]


def test_a_failure_follows_the_pages_before_it():
    def pages():
        yield from (b"a", b"b")
        raise OSError("cut")

    read = []
    with pytest.raises(OSError, match="cut"):  # noqa: PT012
        for run in read_ahead(pages()):
            read += run
    assert read == [b"a", b"b"]


@pytest.mark.parametrize(("size", "waiting"), [(ahead.AHEAD_BYTES // 3, 3), (ahead.AHEAD_BYTES, 1)])
def test_fewer_large_pages_are_fetched_ahead(size, waiting):
    fetched = []

    def pages():
        while True:
            fetched.append(size)
            yield bytes(size)

    runs = read_ahead(pages())
    next(runs)
    wait_for(lambda: len(fetched) > waiting)
    assert len(fetched) == 1 + waiting
