"""This finds the events that match a rule's query, through the event explorer's own code."""

from collections import defaultdict
from datetime import datetime
from typing import Protocol

from django.conf import settings
from django.db.models import Case, QuerySet, TextField, Value, When
from django.utils.module_loading import import_string

from collectors.events.models import Event
from collectors.fields import digest
from collectors.notifications.models import Rule
from collectors.storage.bulk import ids_in

# A policy may describe one fault in thousands of ways, so each policy counts as one pattern.
POLICY_KINDS = ("Policy", "ConfigurationPolicy", "OperatorPolicy", "CertificatePolicy")
POLICY_NAME = Case(
    When(kind__in=POLICY_KINDS, then="object"), default=Value(""), output_field=TextField()
)


class Explorer(Protocol):
    def clean(self, query: str) -> str:
        """Return only the filters of a query string or an address, or raise a ValueError."""

    def find(self, query: str, since: datetime) -> QuerySet[Event]:
        """Return the events that match, and were last seen at or after a time."""


def explorer() -> Explorer:
    """The explorer is part of the pages, which collectors don't import. A setting names it."""
    found: Explorer = import_string(settings.EVENT_EXPLORER)()
    return found


def events_for(rule: Rule, since: datetime) -> QuerySet[Event]:
    """Return the rule's events. Those from before their cluster was added are left out."""
    clusters, added = rule.chosen_clusters().order_by(), defaultdict(list)
    for pk, time in clusters.filter(created_at__gt=since).values_list("pk", "created_at"):
        # Whole minutes keep the conditions few, if a fleet is added at once.
        added[time.replace(second=0, microsecond=0)].append(pk)
    events = explorer().find(rule.events, since).filter(cluster__in=clusters)
    for time, ids in sorted(added.items())[-200:]:
        events = events.exclude(cluster__in=ids_in(ids), last_seen__lt=time)
    return events


def key_of(pattern: int, type: str, policy: str) -> int:
    """Return the key of a mute, given a pattern's digest and the event's `POLICY_NAME`."""
    return digest(policy, type) if policy else pattern
