"""Readiness as CSV."""

from collections.abc import Iterable, Iterator, Sequence

from django.http import StreamingHttpResponse

from dashboard.removals.queries import Assessed
from dashboard.removals.worklist import Work
from dashboard.web.exports import csv_response

_FINDINGS = (
    *("cluster", "target", "verdict", "reasons", "api", "removed_in", "advice", "blocking"),
    *("stored_objects", "helm_releases"),
    *("user", "owner", "standing", "requests", "first_call", "last_call"),
)


def findings_csv(filename: str, rows: Iterable[Assessed]) -> StreamingHttpResponse:
    """A row for each caller. A cluster or an API without any still gets one."""
    lines = (
        [*line, *[None] * (len(_FINDINGS) - len(line))] for row in rows for line in _lines(row)
    )
    return csv_response(filename, _FINDINGS, lines)


def worklist_csv(work: Iterable[Work]) -> StreamingHttpResponse:
    header = ("caller", "owner", "removed_in", "blocks", "in_doubt", "apis", "requests")
    rows = (
        (
            *(item.user or item.name, item.owner, str(item.removed_in)),
            *(
                " ".join(sorted(map(str, each)))
                for each in (item.blocked, item.in_doubt, item.advice)
            ),
            item.requests,
        )
        for item in work
    )
    return csv_response("callers.csv", header, rows)


def _lines(row: Assessed) -> Iterator[Sequence[object]]:
    readiness = row.readiness
    reasons = " ".join(map(str, readiness.reasons))
    verdict = (row.cluster.name, str(readiness.target or ""), readiness.verdict, reasons)
    if not readiness.findings:
        yield verdict
    for finding in readiness.findings:
        about = (
            *(*verdict, str(finding.api), str(finding.removed_in), finding.advice.text),
            *(finding.blocking, finding.writers.objects, " ".join(finding.writers.releases)),
        )
        if not finding.callers:
            yield about
        for caller in finding.callers:
            who = (caller.user, caller.owner, caller.standing, caller.requests)
            yield (*about, *who, caller.activity.first_call, caller.last_call)
