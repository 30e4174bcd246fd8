"""The admin and the fleet file both store a rule through this function."""

from django.db import transaction
from django.utils import timezone

from collectors.notifications.models import Rule
from collectors.notifications.models.rule import SCOPE, SETTINGS

_DESTINATION = ("sealed_destination", "service")


@transaction.atomic
def save_rule(rule: Rule) -> None:
    """Write only the settings, as a worker may be running the rule. Retry its messages at once."""
    before, now = Rule.objects.filter(pk=rule.pk).first(), timezone.now()
    if before is None:
        rule.save()
        return
    fields = {name: getattr(rule, name) for name in (*SETTINGS, *_DESTINATION, "fleet_file")}
    starts_afresh = before.paused != rule.paused or before.kind != rule.kind
    if starts_afresh or any(getattr(before, name) != getattr(rule, name) for name in SCOPE):
        fields |= {"started_at": now, "grouping_since": None, "held_since": None}
        if starts_afresh or not rule.is_digest:
            fields |= {"swept_at": None, "last_finding": None}
    Rule.objects.filter(pk=rule.pk).update(**fields, due_at=now)
    rule.messages.waiting().update(send_at=now)
    if starts_afresh:
        rule.notices.all().delete()
    elif "started_at" in fields:
        rule.notices.exclude(finding__in=rule.chosen_findings()).delete()
