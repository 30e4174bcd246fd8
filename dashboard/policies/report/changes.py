"""This lists and counts the real changes in the report's period, which are all but the noise."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, QuerySet

from collectors.policies.models import ComplianceEvent
from collectors.policies.states import State, split_state
from collectors.storage.bulk import chunks, ids_in
from dashboard.policies.queries import events_in, real_changes
from dashboard.policies.report.replicas import Replica
from dashboard.policies.report.scope import Scope


class RealChange(NamedTuple):
    time: datetime
    template: str
    cause: str
    message: str

    @property
    def state(self) -> State:
        return split_state(self.message)[0]


def change_ids(scope: Scope, replicas: Sequence[Replica]) -> list[list[int]]:
    """Return the ids of each replica's changes, oldest first."""
    found = defaultdict(list)
    for key, pk in _changes(scope, replicas).values_list("template__replica_key", "pk"):
        found[key].append(pk)
    return [found[it.templates[0].replica_key] for it in replicas]


def count_changes(scope: Scope, replicas: Sequence[Replica]) -> list[int]:
    rows = _changes(scope, replicas).order_by().values_list("template").annotate(Count("time"))
    counts = Counter(dict(rows))
    return [sum(counts[template.pk] for template in it.templates) for it in replicas]


def load_changes(ids: Sequence[int]) -> Iterator[tuple[int, RealChange]]:
    """Yield these changes in the order given. Batches keep a download from holding a cursor."""
    for batch in chunks(ids):
        events = ComplianceEvent.objects.filter(pk__in=ids_in(batch))
        rows = events.values_list("pk", "time", "template__name", "cause", "message__text")
        found = {pk: RealChange._make(rest) for pk, *rest in rows}
        yield from ((pk, found[pk]) for pk in batch if pk in found)


def _changes(scope: Scope, replicas: Sequence[Replica]) -> QuerySet[ComplianceEvent]:
    ids = ids_in([template.pk for it in replicas for template in it.templates])
    return real_changes(events_in(ids, scope.window))
