"""This module loads a row for each template, with its churn, for the pages, CSV and API."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet

from collectors.clusters.models import Cluster
from collectors.policies.models import StateInterval, Template
from collectors.policies.records import BEGINNING
from collectors.policies.states import State
from collectors.policies.timeline import Stretch, timeline
from collectors.policies.window import Window
from collectors.storage.bulk import chunks, ids_in
from dashboard.policies.churn import SORTS, Churn
from dashboard.policies.doubts import Doubts
from dashboard.policies.from_history import BY_TEMPLATE, History
from dashboard.web.pages import sort_rows

# Templates that tie under a sort stay in this order, which is also the API's.
ORDER = {"cluster__name": str, "managed_cluster": str, "policy": str, "name": str, "pk": int}
ROWS_AT_ONCE = 1000

_COLUMNS = (
    *("pk", "origin", "managed_cluster", "policy", "name", "kind", "severity", "state", "shown"),
    *("gone", "is_unread", "seen_at", "holder__recreated", "fault", "unavailable_since"),
)


@dataclass
class Row(Churn):
    """A row is one template. `reported` is its last known state, and `state` has trust applied."""

    cluster: Cluster
    pk: int
    origin: str
    managed_cluster: str
    policy: str
    template: str
    kind: str
    severity: str
    reported: str
    state: str
    gone: bool
    is_unread: bool
    seen_at: datetime
    recreated: bool
    fault: str
    unavailable_since: datetime | None
    unread_since: datetime | None = None
    band: list[Stretch] = field(default_factory=list)
    # This is the time that the band covers.
    drawn: tuple[datetime, datetime] = (BEGINNING, BEGINNING)

    @property
    def place(self) -> str:
        return self.managed_cluster or self.cluster.name


def load_rows(ids: Sequence[int], window: Window, *, with_activity: bool = False) -> list[Row]:
    """Return the rows in the order of these ids, of which there may be a page's worth."""
    templates = Template.objects.filter(pk__in=ids_in(ids))
    doubts = Doubts(Cluster.objects.filter(pk__in=templates.values("cluster")).order_by())
    rows = {}
    for cluster, *values in templates.annotate(shown=doubts.state).values_list(
        "cluster", *_COLUMNS
    ):
        if cluster in doubts.clusters:
            row = rows[values[0]] = Row(doubts.clusters[cluster], *values)
            if unread := doubts.unread.get((cluster, row.origin)):
                row.unread_since = max(unread, row.seen_at)
    history = History(templates, window, BY_TEMPLATE, rows)
    history.add_counts()
    history.add_episodes()
    history.discount_unread_time(doubts)
    if with_activity:
        history.add_activity()
    return [rows[pk] for pk in ids if pk in rows]


def every_row(ids: Sequence[int], window: Window) -> Iterator[Row]:
    for batch in chunks(ids, ROWS_AT_ONCE):
        yield from load_rows(batch, window)


def sorted_ids(templates: QuerySet[Template], window: Window, sort: str) -> list[int]:
    """Return the templates' ids in order. Only sort keys are kept, as the rows may be many."""
    ids, name = list(templates.order_by(*ORDER).values_list("pk", flat=True)), sort.lstrip("-")
    keys = {row.pk: SORTS[name](row) for row in every_row(ids, window)}
    return sort_rows(keys, sort, {name: keys.__getitem__})


def add_bands(rows: Sequence[Row], window: Window) -> None:
    """Give each row its state over time."""
    intervals = defaultdict(list)
    found = StateInterval.objects.filter(window.overlapping(), template__in=[it.pk for it in rows])
    for template, start, end, state in found.values_list("template", "start", "end", "state"):
        intervals[template].append(Stretch(start, end, state))
    for row in rows:
        start, end = window.bounds(row.cluster)
        unread = [Stretch(row.unread_since, None, State.UNKNOWN)] if row.unread_since else []
        row.band = timeline(intervals[row.pk], unread, start, end)
        if start == BEGINNING:
            start = row.band[0].start if row.band else end
        row.drawn = start, end
