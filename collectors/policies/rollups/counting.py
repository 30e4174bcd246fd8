"""This module counts what each replica adds to the rollups, from its stored rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from collectors.fields import micros, to_micros
from collectors.policies.blind_spots import Outages
from collectors.policies.causes import NOISE
from collectors.policies.copies import Replica
from collectors.policies.models import ComplianceEvent, Membership, Span, StateInterval
from collectors.policies.rollups.ledger import Count
from collectors.policies.rollups.measures import BUCKET_MICROS, LONGEST_RANGE, PRESENT, Measure
from collectors.policies.states import State, worst
from collectors.policies.tracker import OVERFLOW
from collectors.policies.window import not_ended_before
from collectors.storage.bulk import ids_in

LONGEST_STANDARD = 200


class TemplateFacts(NamedTuple):
    """This holds the columns of a template that its rollups depend on."""

    pk: int
    cluster_id: int
    policy_key: int
    managed_cluster: str
    state: str
    gone: bool
    is_unread: bool
    seen_at: datetime
    severity: str
    standards: str
    changed_since: datetime | None
    duplicate_of: int | None
    duplicate_group: int
    recreated: bool

    @classmethod
    def columns(cls) -> list[str]:
        return [*cls._fields[:-1], "holder__recreated"]

    @property
    def replica(self) -> Replica:
        return Replica(self.cluster_id, self.policy_key, self.managed_cluster)


def count_replicas(
    templates: Mapping[Replica, Sequence[TemplateFacts]],
    members: Mapping[int, Membership],
    outages: Outages,
    since: datetime,
) -> dict[Replica, list[Count]]:
    """Count what happened from `since` on, and what holds at present."""
    sums: dict[Replica, defaultdict[tuple[int, str], list[int]]] = {}
    clocks = {}
    for replica, its_templates in templates.items():
        sums[replica] = defaultdict(lambda: [0, 0])
        captured_at = members[replica.cluster_id].captured_at
        zero = to_micros(captured_at) if captured_at else 0
        oldest = max(since, (captured_at or timezone.now()) - LONGEST_RANGE)
        clocks.update({it.pk: (sums[replica], zero, to_micros(oldest)) for it in its_templates})
        is_unavailable = outages.unavailable_since(replica.cluster_id, replica.managed_cluster)
        for measure, count in Counter(_facts(its_templates, bool(is_unavailable))).items():
            sums[replica][PRESENT, measure][0] = count
    for template, time, measure, count, is_timed in _occurrences(list(clocks), since):
        its_sums, zero, oldest_micros = clocks[template]
        if time is None:
            its_sums[PRESENT, measure][0] += count
        elif time >= oldest_micros:
            bucket, offset = divmod(time - zero, BUCKET_MICROS)
            both = its_sums[bucket, measure]
            both[0] += count
            both[1] += count * offset * is_timed
    return {
        replica: [(*key, count, offset) for key, (count, offset) in its_sums.items()]
        for replica, its_sums in sums.items()
    }


def _facts(templates: Sequence[TemplateFacts], is_unavailable: bool) -> Iterator[str]:
    unread = [State.UNKNOWN for template in templates if template.is_unread]
    if states := [*unread, *(template.state for template in templates if not template.gone)]:
        yield Measure.REPLICAS.of(State.UNKNOWN if is_unavailable else worst(states))
    for template in templates:
        yield (Measure.FORMER_SEVERITY if template.gone else Measure.SEVERITY).of(template.severity)
        if template.recreated and not template.gone:
            yield Measure.RECREATED
        for standard in template.standards.splitlines():
            if len(standard) <= LONGEST_STANDARD:
                yield Measure.STANDARD.of(standard)


def _occurrences(
    templates: list[int], since: datetime
) -> Iterator[tuple[int, int | None, str, int, bool]]:
    """Yield a template, a time, a measure, a count, and whether the exact time matters."""
    ids = ids_in(templates)
    events = ComplianceEvent.objects.reported().filter(template__in=ids, time__gte=since)
    meaning = "message__gist", "message__rules", "message__detail"
    names: dict[int, str] = {}
    columns = "template", micros("time"), "cause", "message", *meaning
    for template, time, cause, message, *numbers in events.values_list(*columns).iterator():
        if message not in names:
            names[message] = Measure.MEANING.of(*numbers)
        yield template, time, Measure.EVENTS, 1, False
        yield template, time, names[message], 1, False
        if cause in NOISE:
            yield template, time, Measure.NOISE, 1, False
    spans = Span.objects.filter(template__in=ids).values_list("template", "kind", micros("end"))
    for template, kind, end in spans.filter(end__gte=since):
        if kind == OVERFLOW:
            yield template, end, Measure.OVERFLOW, 1, False
    recent = StateInterval.objects.filter(not_ended_before(since), template__in=ids)
    for template, state, start, end in recent.values_list(
        "template", "state", micros("start"), micros("end")
    ):
        measure = Measure.INTERVAL.of(state)
        yield template, start, measure, -1, True
        yield template, end, measure, 1, True
