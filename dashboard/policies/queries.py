"""A policy's page, its routes and the auditor's report read its events and episodes here."""

from collections.abc import Collection

from django.db.models import QuerySet

from collectors.policies.models import ComplianceEvent, Episode, Template
from collectors.policies.window import Window

Templates = QuerySet[Template] | Collection[int]

# Events are in the order in which their causes were judged. The id only sets templates apart.
EVENT_ORDER = "time", "message__digest", "pk"


def events_in(templates: Templates, window: Window) -> QuerySet[ComplianceEvent]:
    events = ComplianceEvent.objects.reported().filter(window.events(), template__in=templates)
    return events.order_by(*EVENT_ORDER)


def episodes_in(templates: Templates, window: Window) -> QuerySet[Episode]:
    return Episode.objects.filter(window.overlapping(), template__in=templates)
