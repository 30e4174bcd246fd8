"""This checks a parameter against choices that are only known at run time."""

from collections.abc import Collection

from pydantic import AfterValidator


def one_of(choices: Collection[str], verb: str = "Give", prefix: str = "") -> AfterValidator:
    """Return a validator for `Annotated`. The value may start with `prefix`, as a sort with `-`."""

    def check(text: str) -> str:
        if text.removeprefix(prefix) not in choices:
            raise ValueError(f"{verb} one of: {', '.join(choices)}")
        return text

    return AfterValidator(check)
