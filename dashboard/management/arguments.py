"""Checking commands' arguments."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def explaining(parse: Callable[[str], T]) -> Callable[[str], T]:
    """argparse would put "invalid value" in place of a ValueError's own words."""

    def argument(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return argument
