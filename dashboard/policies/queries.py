"""A policy's page, its routes and the auditor's report read its events and episodes here."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from collectors.policies.causes import NOISE
from collectors.policies.models import ComplianceEvent, Episode, Template
from collectors.policies.window import Window

Templates = QuerySet[Template] | Collection[int] | RawSQL

# Events are in the order in which their causes were judged. The id only sets templates apart.
EVENT_ORDER = "time", "message__digest", "pk"


def events_in(templates: Templates, window: Window) -> QuerySet[ComplianceEvent]:
    events = ComplianceEvent.objects.reported().filter(window.events(), template__in=templates)
    return events.order_by(*EVENT_ORDER)


def real_changes(events: QuerySet[ComplianceEvent]) -> QuerySet[ComplianceEvent]:
    """Leave out the noise. In doubt, as between two truncated messages, an event stays."""
    return events.exclude(cause__in=NOISE)


def episodes_in(templates: Templates, window: Window) -> QuerySet[Episode]:
    return Episode.objects.filter(window.overlapping(), template__in=templates)
