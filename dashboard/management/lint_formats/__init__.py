"""Each format of `lint` turns an outcome into pieces of text, for standard output or error."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from collectors.manifests.input import Outcome
from dashboard.management.lint_formats import github, json_list, sarif, text


class Format(NamedTuple):
    output: Callable[[Outcome], Iterator[str]]
    # Whatever the output has no place for goes to standard error.
    remarks: Callable[[Outcome], Iterator[str]]


FORMATS = {
    "text": Format(text.everything_read, text.unreadable),
    "json": Format(json_list.pieces, text.all_but_findings),
    "sarif": Format(sarif.pieces, text.all_but_findings),
    "github": Format(github.annotations, text.totals),
}
