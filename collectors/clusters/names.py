"""This module decides which cluster names are valid, and which mean the same cluster.

Letter case doesn't tell clusters apart. Older data may hold names that differ only in case, so no
database constraint says this, and each of those is still found by its exact spelling.
"""

import re

from collectors.clusters.models import Cluster

MAX_NAME_LENGTH = 100
# A browser checks this pattern too, before it sends an upload.
NAME_PATTERN = rf"[\-\w]{{1,{MAX_NAME_LENGTH}}}"
NAME_RULE = f"A name has up to {MAX_NAME_LENGTH} letters (a to z), digits, - and _."


def valid_name(text: str) -> str:
    """Return the text if it can be a name, and raise ValueError if it can't."""
    if not re.fullmatch(NAME_PATTERN, text, re.ASCII):
        raise ValueError(NAME_RULE)
    return text


def stored_name(text: str) -> str:
    """Return the name as an existing cluster spells it, or as it is if no cluster has it."""
    spellings = _spellings_of(text)
    return text if text in spellings or not spellings else spellings[0]


def new_name(text: str) -> str:
    """Return the text if a new cluster may have that name, and raise ValueError if it may not."""
    if spellings := _spellings_of(valid_name(text)):
        raise ValueError(f"Another cluster is already named “{spellings[0]}”.")
    return text


def _spellings_of(name: str) -> list[str]:
    return list(Cluster.objects.filter(name__iexact=name).values_list("name", flat=True))
