"""This escapes text from users and clusters for a Markdown report."""

import re

# This matches what could start markup, a table cell, a link or a mention.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!$@]|:(?=//)|(?<=www)\.")


def as_text(value: str) -> str:
    printable = "".join(char if char.isprintable() else " " for char in value)
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable.split()))
