"""What is stored for a cluster, without row IDs, so that two clusters can be compared."""

from collectors.events.models import Event, HourTotal, Observation
from collectors.policies.models import ComplianceEvent
from collectors.removals.models import Traffic

EVENT = ("namespace", "name", "first_seen", "last_seen", "count", "type", "reason", "kind")
TABLES = {
    "events": lambda cluster: Event.objects.filter(cluster=cluster).values_list(
        *EVENT, "object", "source", "node", "message__body", "pattern__template", "packed_details"
    ),
    "observations": lambda cluster: Observation.objects.filter(event__cluster=cluster).values_list(
        "event__key", "since", "before", "seen", "total"
    ),
    "hours": lambda cluster: HourTotal.objects.filter(
        cluster=cluster, occurrences__gt=0
    ).values_list("hour", "type", "occurrences"),
    "requests": lambda cluster: Traffic.objects.filter(cluster=cluster).values_list(
        "api", "source", "user", "agent", "verb", "first", "last", "requests"
    ),
    "compliance": lambda cluster: ComplianceEvent.objects.filter(cluster=cluster).values_list(
        "template__policy", "template__name", "time", "message__text", "cause", "template__state"
    ),
}


def stored(cluster):
    return {name: sorted(rows(cluster)) for name, rows in TABLES.items()}
