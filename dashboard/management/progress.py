"""This draws a command's progress bars on standard error, if that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from collectors.files.ingest import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Yield a function that shows how far a stage has come. Each stage gets a bar."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    # rich is slow to import, and a script has no use for it.
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bars:
        bar_of = cache(bars.add_task)
        yield lambda stage, done, total: bars.update(
            bar_of(stage, total=None), completed=done, total=total or None
        )
