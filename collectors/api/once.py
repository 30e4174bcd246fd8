"""The polls of one visit ask for the same few things, such as discovery. Each is fetched once."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar, cast

from collectors.api.turns import waiting

T = TypeVar("T")


class Once:
    def __init__(self) -> None:
        self._answers: dict[Hashable, Future[Any]] = {}

    def get(self, key: Hashable, fetch: Callable[[], T]) -> T:
        """The first caller fetches the answer. The others get the same one, or the same error."""
        mine: Future[T] = Future()
        answer = self._answers.setdefault(key, mine)
        if answer is mine:
            try:
                mine.set_result(fetch())
            except BaseException as error:
                mine.set_exception(error)
        elif not answer.done():
            with waiting():
                answer.exception()
        return cast(T, answer.result())
