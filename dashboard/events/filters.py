"""These parameters choose events, on the page and in the API."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from dashboard.events.sorting import SORTS
from dashboard.web.choices import one_of
from dashboard.web.params import OpenEnd, Params, Time

COLUMNS = ("namespace", "type", "reason", "kind", "object", "node", "source")
FIELDS = ("cluster", "label", *COLUMNS)
RANGES = {
    "15m": timedelta(minutes=15),
    "1h": timedelta(hours=1),
    "6h": timedelta(hours=6),
    "24h": timedelta(hours=24),
    "7d": timedelta(days=7),
    "30d": timedelta(days=30),
}


Digest = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class EventScope(Params):
    """These choose the events, whether they are then listed or counted."""

    cluster: list[str] = []
    label: list[str] = Field([], description="A cluster's label, as key=value.")
    namespace: list[str] = []
    type: list[str] = []
    reason: list[str] = []
    kind: list[str] = []
    object: list[str] = Field([], description="A bare name.")
    node: list[str] = []
    source: list[str] = []
    not_cluster: list[str] = []
    not_label: list[str] = []
    not_namespace: list[str] = []
    not_type: list[str] = []
    not_reason: list[str] = []
    not_kind: list[str] = []
    not_object: list[str] = []
    not_node: list[str] = []
    not_source: list[str] = []
    q: str = Field("", max_length=2000, description="Part of the message or the object's name.")
    pattern: Digest | None = Field(None, description="The `pattern` of one message.")
    group: Digest | None = Field(
        None, description="A `pattern`, standing for all that have its reason and kind."
    )


class EventFilters(EventScope):
    since: Time | None = Field(None, description="Last seen at or after this.")
    until: Time | None = Field(None, description="Last seen before this.")
    sort: Annotated[str, one_of(SORTS, "Use", prefix="-")] = Field(
        "-last_seen", description=f"One of {', '.join(SORTS)}, with - for descending."
    )


class PageFilters(EventFilters):
    until: OpenEnd = None
    range: Annotated[str, one_of(RANGES, "Use")] | None = None
    # This also takes the events that began before `until` and went on repeating after it.
    ongoing: bool = True
    view: Literal["events", "patterns"] = "events"
    format: Literal["csv", "jsonl"] | None = None
    cursor: str | None = None
