"""This format is the API's list of findings, with a file and a line in each item."""

import json
from collections.abc import Iterator

from collectors.manifests.input import Outcome


def pieces(outcome: Outcome) -> Iterator[str]:
    """Yield the list piece by piece, as the whole text would double the memory in use."""
    encoder = json.JSONEncoder(
        indent=2, default=lambda it: {"file": it.file, "line": it.line, **it.as_item()}
    )
    yield from encoder.iterencode({"items": outcome.report.findings, "next": None})
    yield "\n"
