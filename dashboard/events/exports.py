"""This module downloads what the explorer shows, events or patterns, as CSV or JSON lines."""

from collections.abc import Iterable
from datetime import datetime

from django.http import StreamingHttpResponse
from pydantic import BaseModel

from dashboard.events import table
from dashboard.events.api.events import EventItem
from dashboard.events.patterns import Fold, folds
from dashboard.events.selection import Selection
from dashboard.web.exports import csv_response, download


class PatternItem(BaseModel):
    reason: str
    kind: str
    problem: bool
    message: str
    messages: int
    occurrences: int
    objects: int
    clusters: int
    first_seen: datetime
    last_seen: datetime
    new: bool
    stopped: bool

    @classmethod
    def of(cls, fold: Fold) -> "PatternItem":
        return cls(
            reason=fold.example.reason,
            kind=fold.example.kind,
            problem=fold.example.problem,
            message=fold.example.template,
            messages=fold.variants,
            occurrences=fold.total,
            objects=fold.objects,
            clusters=fold.clusters,
            first_seen=fold.first_seen,
            last_seen=fold.last_seen,
            new=fold.is_new,
            stopped=fold.has_stopped,
        )


def export(selection: Selection) -> StreamingHttpResponse:
    items: Iterable[BaseModel]
    if selection.filters.view == "patterns":
        header, items = PatternItem.model_fields, map(PatternItem.of, folds(selection))
    else:
        events = table.every_event(selection.events(), selection.filters.sort)
        header, items = EventItem.model_fields, map(EventItem.of, events)
    filename = f"{selection.filters.view}.{selection.filters.format}"
    if selection.filters.format == "csv":
        return csv_response(filename, list(header), ([it for _, it in item] for item in items))
    return download(filename, "application/jsonl", (it.model_dump_json() + "\n" for it in items))
