"""The route /api/v1/events/histogram gives the numbers behind the explorer's chart."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.fields import from_micros
from dashboard.events.api.counting import CountParams
from dashboard.events.axis import SECOND
from dashboard.events.chart import gaps_along
from dashboard.events.histogram import NORMAL, OTHER, WARNING, histogram

router = Router(tags=["events"])


class BucketItem(BaseModel):
    start: datetime
    warning: int
    normal: int
    other: int
    gap: str | None = Field(description="Why these counts may be too low.")


class HistogramItem(BaseModel):
    since: datetime
    until: datetime
    bucket_seconds: int
    occurrences: int
    warnings: int
    buckets: list[BucketItem]


@router.get("", response=HistogramItem)
def count_over_time(request: HttpRequest, params: Query[CountParams]) -> HistogramItem:
    """Count the events' occurrences by type, in about 130 buckets of time or fewer."""
    selection = params.selection(request.user)
    counted = histogram(selection)
    axis, counts, buckets = counted.axis, counted.counts, []
    gaps = gaps_along(selection, axis)
    for index, start in enumerate(range(axis.start, axis.high, axis.width)):
        low, high = start / SECOND, (start + axis.width) / SECOND
        bucket = BucketItem(
            start=from_micros(start),
            warning=counts[WARNING][index],
            normal=counts[NORMAL][index],
            other=counts[OTHER][index],
            gap=next((why for began, ended, why in gaps if began < high and low < ended), None),
        )
        buckets.append(bucket)
    return HistogramItem(
        since=axis.bounds[0],
        until=axis.bounds[1],
        bucket_seconds=axis.width // SECOND,
        occurrences=counted.occurrences,
        warnings=counted.warnings,
        buckets=buckets,
    )
