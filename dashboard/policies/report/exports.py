"""This writes the report as one CSV, in which the column `record` says what each line is."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from django.http import StreamingHttpResponse

from collectors.storage.bulk import chunks
from dashboard.policies.report.changes import change_ids, load_changes
from dashboard.policies.report.limits import limits_of
from dashboard.policies.report.params import CLASSES
from dashboard.policies.report.replicas import Replica, measure, replicas_of
from dashboard.policies.report.scope import Scope
from dashboard.web.exports import csv_response

SECONDS = "compliant_seconds", "noncompliant_seconds", "unknown_seconds"
COLUMNS = (
    *("record", "policy", "origin", "managed_cluster", "cluster", *CLASSES.values()),
    *("start", "end", *SECONDS, "template", "state", "cause", "text"),
)
REPLICAS_AT_ONCE = 100

Line = dict[str, Any]


def report_csv(scope: Scope) -> StreamingHttpResponse:
    lines = chain(_about(scope), _of_replicas(scope))
    rows = ([line.get(column) for column in COLUMNS] for line in lines)
    return csv_response(f"compliance-{scope.since:%F}-to-{scope.until:%F}.csv", COLUMNS, rows)


def _about(scope: Scope) -> Iterator[Line]:
    filters = "; ".join(f"{name}: {', '.join(values)}" for name, values in scope.params.choices)
    yield {"record": "period", "start": scope.since, "end": scope.until, "text": filters or None}
    for text, clusters in limits_of(scope):
        yield from ({"record": "limit", "cluster": name, "text": text} for name in clusters)


def _of_replicas(scope: Scope) -> Iterator[Line]:
    for measured in measure(scope, replicas_of(scope, scope.templates)):
        for batch in chunks(measured, REPLICAS_AT_ONCE):
            yield from _of_batch(scope, batch)


def _of_batch(scope: Scope, replicas: Sequence[Replica]) -> Iterator[Line]:
    """The changes of all these replicas come from one stream, in the replicas' order."""
    ids = change_ids(scope, replicas)
    changes = load_changes(list(chain.from_iterable(ids)))
    pk, change = next(changes, (0, None))
    for replica, own in zip(replicas, map(set, ids), strict=True):
        about = _naming(replica)
        times = dict(zip(SECONDS, replica.times.seconds, strict=True))
        yield about | {"record": "total", "start": scope.since, "end": scope.until, **times}
        for start, end, reason in replica.gaps:
            yield about | {"record": "gap", "start": start, "end": end, "text": reason}
        while change and pk in own:
            what = {"template": change.template, "state": change.state, "cause": change.cause}
            yield about | {"record": "change", "start": change.time, "text": change.message, **what}
            pk, change = next(changes, (0, None))


def _naming(replica: Replica) -> Line:
    return {
        "policy": replica.policy,
        "origin": replica.origin,
        "managed_cluster": replica.place,
        "cluster": replica.cluster.name,
        **{column: ", ".join(replica.listed_in(column)) or None for column in CLASSES.values()},
    }
