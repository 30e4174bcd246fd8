"""Kinds of argument that several commands take."""

from argparse import ArgumentTypeError

from collectors.releases import Minor, parse_release


def release_argument(text: str) -> Minor:
    try:
        return parse_release(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
