"""This module writes the verdicts and the worklist as CSV."""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from collectors.removals.models import CallerRollup
from dashboard.removals.queries import Assessed
from dashboard.removals.work import Totals, work_with_rows
from dashboard.web.exports import csv_response

_READINESS = (
    *("cluster", "target", "verdict", "reasons", "api", "removed_in", "advice", "blocking"),
    *("stored_objects", "helm_releases"),
    *("user", "owner", "standing", "requests", "first_call", "last_call"),
)
_WORKLIST = (
    *("caller", "owner", "removed_in", "blocks", "in_doubt", "apis", "requests"),
    *("frees", "releases"),
)


def readiness_csv(filename: str, rows: Iterable[Assessed]) -> StreamingHttpResponse:
    """Write a row for each caller. A cluster or an API without any still gets one."""
    lines = (
        [*line, *[None] * (len(_READINESS) - len(line))] for row in rows for line in _lines(row)
    )
    return csv_response(filename, _READINESS, lines)


def worklist_csv(rollups: QuerySet[CallerRollup], totals: list[Totals]) -> StreamingHttpResponse:
    return csv_response("callers.csv", _WORKLIST, _work_lines(rollups, totals))


def _work_lines(rollups: QuerySet[CallerRollup], totals: list[Totals]) -> Iterator[list[object]]:
    for work, rows in work_with_rows(rollups, totals):
        yield [
            *(work.user or work.name, work.owner or None),
            f"1.{min(row.removed_in for row in rows)}",
            " ".join(row.cluster_name for row in rows if row.blocks),
            " ".join(row.cluster_name for row in rows if not row.blocks),
            *(" ".join(sorted(work.changes)), work.requests),
            " ".join(row.cluster_name for row in rows if row.frees),
            " ".join(work.releases),
        ]


def _lines(row: Assessed) -> Iterator[Sequence[object]]:
    readiness = row.readiness
    target = readiness.target.name(openshift=False) if readiness.target else ""
    verdict = (row.cluster.name, target, readiness.verdict, " ".join(readiness.explanation))
    if not readiness.in_use:
        yield verdict
    for use in readiness.in_use:
        about = (
            *(*verdict, str(use.api), str(use.removed_in), use.advice.text),
            *(use.blocking, use.writers.objects, " ".join(use.writers.releases)),
        )
        if not use.callers:
            yield about
        for caller in use.callers:
            who = (caller.user, caller.owner, caller.standing, caller.requests)
            yield (*about, *who, caller.activity.first_call, caller.last_call)
