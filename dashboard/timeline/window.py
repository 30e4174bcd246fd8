"""A window is the clusters, the filters and the range of time that a timeline shows."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Literal

from django.db.models import Min, QuerySet
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.http import urlencode
from pydantic import Field

from collectors.fields import NEVER
from collectors.findings.models import LONG_AGO, Change, Lane
from dashboard.events.filters import RANGES, PageFilters
from dashboard.events.selection import Selection
from dashboard.timeline.queries import ChangeFilters, Places, changes_in
from dashboard.web.choices import one_of
from dashboard.web.params import BadParameters, OpenEnd

ALL, USUAL = "all", "24h"
_EARLIEST_END = LONG_AGO + RANGES["30d"]
_SHORTEST = timedelta(minutes=5)


class TimelineParams(ChangeFilters):
    until: OpenEnd = None
    range: Annotated[str, one_of([*RANGES, ALL], "Use")] | None = None
    page: int = Field(1, ge=1)
    format: Literal["csv", "md"] | None = None


@dataclass(frozen=True)
class Window:
    places: Places
    params: TimelineParams
    since: datetime
    until: datetime

    @classmethod
    def of(cls, places: Places, params: TimelineParams) -> "Window":
        """With no times, this is the last day, or all of one object's history.

        A snapshot's day is cut down to the part that has any changes or warnings.
        """
        if params.range and (params.since or params.until):
            raise BadParameters(range="Give a preset or exact times, not both.")
        until = min(max(params.until or _present(places), _EARLIEST_END), NEVER)
        is_all = params.range == ALL or bool(params.name and not params.range)
        since = LONG_AGO if is_all else until - RANGES[params.range or USUAL]
        since = max(params.since or since, LONG_AGO)
        is_snapshot = all(cluster.is_snapshot for cluster in places.clusters)
        if not params.since and (is_all or (is_snapshot and not params.range)):
            if first := cls(places, params, since, until)._first_time(is_snapshot):
                since = first - max(_SHORTEST - (until - first), (until - first) / 30)
            else:
                since = until - RANGES[USUAL]
        if until <= since:
            raise BadParameters(since="This must be before the end of the range.")
        return cls(places, params, max(since, LONG_AGO), until)

    def _first_time(self, with_warnings: bool) -> datetime | None:
        first = [self.changes().aggregate(it=Min("time"))["it"]]
        if with_warnings and Lane.WARNINGS in self.lanes:
            began = self.warnings.events_to_count().aggregate(it=Min("first_seen"))["it"]
            first.append(began and max(began, self.since))
        return min(filter(None, first), default=None)

    @property
    def is_live(self) -> bool:
        is_over = self.params.until is not None and self.until < timezone.now()
        return not is_over and any(not cluster.is_snapshot for cluster in self.places.clusters)

    @property
    def lanes(self) -> list[Lane]:
        return [lane for lane in Lane if lane in (self.params.lane or Lane)]

    @property
    def is_of_objects(self) -> bool:
        return bool(self.params.kind or self.params.namespace or self.params.name)

    @cached_property
    def address(self) -> str:
        """Return the address of the timeline that shows this window."""
        chosen = self.params.model_dump(mode="json", exclude={"page", "format"}, exclude_none=True)
        return f"/timeline/?{urlencode(chosen, doseq=True)}"

    @property
    def wider(self) -> tuple[datetime, datetime]:
        """Return a range three times as long, which doesn't grow past the present."""
        length, present = min(self.until - self.since, RANGES["30d"] * 12), _present(self.places)
        until = self.until + min(length, max(present - self.until, timedelta()))
        since = max(self.since - (2 * length - (until - self.until)), LONG_AGO)
        return since.replace(microsecond=0), until.replace(microsecond=0)

    def changes(self) -> QuerySet[Change]:
        times = {"since": self.since, "until": self.until}
        return changes_in(self.places, self.params.model_copy(update=times))

    @cached_property
    def warnings(self) -> Selection:
        """Select the Warning events of the same clusters, objects and time."""
        params = self.params
        objects = {"kind": params.kind, "namespace": params.namespace, "object": params.name}
        filters = PageFilters.model_validate({"type": ["Warning"], **objects})
        return Selection(filters, list(self.places.clusters), self.since, self.until, None)

    def percent(self, time: datetime) -> float:
        """Return where a time lies along the axis, from 0 to 100."""
        return min(100.0, max(0.0, (time - self.since) / (self.until - self.since) * 100))


def _present(places: Places) -> datetime:
    """Return the end of a range that has none. It is just after the latest capture, or now."""
    latest = max((cluster.now() for cluster in places.clusters), default=timezone.now())
    return latest.replace(microsecond=0) + timedelta(seconds=1)
