"""This works out what a rule would have sent in the last week, from what is stored."""

from datetime import timedelta

from django.utils import timezone

from collectors.notifications.digest.schedule import replay_digests
from collectors.notifications.events.replay import replay_events
from collectors.notifications.findings.replay import replay_findings
from collectors.notifications.models import Rule
from collectors.notifications.preview_outbox import PreviewOutbox

WEEK = timedelta(days=7)
_REPLAYS = {Rule.Kind.FINDINGS.value: replay_findings, Rule.Kind.EVENTS.value: replay_events}


def preview(rule: Rule) -> PreviewOutbox:
    """The rule needn't be saved."""
    outbox, now = PreviewOutbox(rule), timezone.now()
    _REPLAYS.get(rule.kind, replay_digests)(rule, now - WEEK, now, outbox)
    return outbox
