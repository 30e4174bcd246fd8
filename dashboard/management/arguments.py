"""This module turns a parser's errors into argparse's usage errors."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def explaining(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Wrap a parser so that argparse shows its ValueError's words, and not "invalid value"."""

    def argument(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return argument
