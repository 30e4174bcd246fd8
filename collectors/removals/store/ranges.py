"""This stores a rollup row once for a whole range of target releases in which it is the same."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any, TypeVar

from collectors.clusters.models import Cluster
from collectors.removals.models import NEXT_RELEASE, TargetRange

Answer = TypeVar("Answer")
Fields = dict[str, Any]

_BEYOND_ALL = 2**31 - 1


def in_ranges(
    answers: Mapping[int, Answer], rows_of: Callable[[Answer], Iterable[Fields]]
) -> list[Fields]:
    """Return the answers' rows, each with the first and last target for which it holds.

    The answers must be in the order of their targets' positions. Each holds up to the next.
    """
    rows: list[Fields] = []
    before: dict[str, Fields] = {}
    for position, following in pairwise([*answers, _BEYOND_ALL]):
        current = {}
        for fields in rows_of(answers[position]):
            if (row := before.get(text := repr(fields))) is None:
                rows.append(row := {**fields, "first_target": position})
            row["last_target"] = following - 1
            current[text] = row
        before = {} if position == NEXT_RELEASE else current
    return rows


def replace_rows(model: type[TargetRange], cluster: Cluster, rows: Iterable[Fields]) -> None:
    """Most judgements give the same rows as the last, and then nothing is written."""
    table, rows = model._default_manager, list(rows)
    stored = table.filter(cluster=cluster)
    if list(stored.order_by("pk").values(*(rows[0] if rows else ["pk"]))) != rows:
        stored.delete()
        table.bulk_create([model(cluster=cluster, **row) for row in rows], batch_size=500)
