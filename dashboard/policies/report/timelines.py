"""This cuts the period into stretches for each template, from the spans of its own history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Max, QuerySet

from collectors.clusters.models import Cluster
from collectors.fields import micros, to_micros
from collectors.policies.models import ComplianceEvent, Span, Template
from collectors.policies.records import Origin
from collectors.policies.states import State
from collectors.policies.tracker import ABSENT, OVERFLOW
from collectors.storage.bulk import ids_in
from dashboard.policies.report.scope import Scope
from dashboard.policies.report.stretches import FOREVER, Standing, Stretch, flatten

_OF_SPAN: dict[str, Standing] = {
    State.COMPLIANT: Standing.COMPLIANT,
    State.NONCOMPLIANT: Standing.NONCOMPLIANT,
    State.PENDING: Standing.PENDING,
    State.UNKNOWN: Standing.NO_VERDICT,
    OVERFLOW: Standing.OVERFLOW,
    ABSENT: Standing.DELETED,
}
# A template's last state lingers through these, so within one template they outrank any state.
_FIRST = Standing.DELETED, Standing.AFTER_FILES, Standing.OVERFLOW
_ORDER = (*_FIRST, *(standing for standing in Standing if standing not in _FIRST))


class TemplateFacts(NamedTuple):
    pk: int
    cluster: int
    replica_key: int
    origin: str
    policy: str
    managed_cluster: str
    standards: str
    categories: str
    controls: str
    state: str
    gone: bool
    # This is the key of its latest message. It is None if it has never had one.
    message: int | None
    seen_at: int

    @classmethod
    def load(cls, templates: QuerySet[Template]) -> Iterator["TemplateFacts"]:
        rows = templates.values_list(*cls._fields[:-1], micros("seen_at"))
        return map(cls._make, rows)


class Timelines:
    """This loads the spans of one batch of templates."""

    def __init__(self, scope: Scope, templates: Sequence[TemplateFacts]) -> None:
        self._scope = scope
        self._spans: defaultdict[int, list[Stretch]] = defaultdict(list)
        spans = Span.objects.filter(
            scope.window.overlapping(), template__in=ids_in([it.pk for it in templates])
        )
        for pk, kind, start, end in spans.values_list(
            "template", "kind", micros("start"), micros("end")
        ):
            self._spans[pk].append((start, FOREVER if end is None else end, _OF_SPAN[kind]))
        momentary = [
            it.pk
            for it in templates
            if it.origin != Origin.POLICY and scope.clusters[it.cluster].is_snapshot
        ]
        events = ComplianceEvent.objects.filter(template__in=ids_in(momentary))
        self._last_reported = (
            dict(events.values_list("template").annotate(last=Max(micros("time"))))
            if momentary
            else {}
        )

    def of(self, template: TemplateFacts) -> list[Stretch]:
        doubts = self._doubts(template, self._scope.clusters[template.cluster])
        return flatten([*self._spans[template.pk], *doubts], *self._scope.bounds, _ORDER)

    def _doubts(self, template: TemplateFacts, cluster: Cluster) -> Iterator[Stretch]:
        if template.gone:
            yield template.seen_at, FOREVER, Standing.DELETED
        elif cluster.is_snapshot:
            yield template.seen_at, FOREVER, Standing.AFTER_FILES
        elif unread := self._scope.unread_since(cluster, template.origin):
            yield max(to_micros(unread), template.seen_at), FOREVER, Standing.UNREAD
        if template.message is None:
            yield 0, FOREVER, Standing.NO_VERDICT
        elif template.state != State.COMPLIANT:
            # Its status may have lost its verdict, or changed it, with no entry in the history.
            yield template.seen_at, FOREVER, _OF_SPAN[template.state]
        if reported := self._last_reported.get(template.pk):
            yield 0, reported, Standing.BETWEEN_FILES
