"""These metrics say whether notifications get through."""

from collections.abc import Iterator

from django.db.models import Count, Q
from prometheus_client.metrics_core import Metric

from collectors.notifications.models import Rule
from dashboard.web.metrics import gauge


def series(*, with_names: bool) -> Iterator[Metric]:
    """Only admins get a series for each rule, as a rule's name may reveal a hidden cluster."""
    failing = set(Rule.failing().values_list("name", flat=True))
    total = gauge("notification_rules_failing", "How many notification rules keep failing.")
    total.add_metric([], len(failing))
    yield total
    if not with_names:
        return
    fails = gauge("notification_rule_failing", "Whether a rule keeps failing.", "rule")
    waits = gauge("notification_rule_waiting", "How many of its messages wait.", "rule")
    waiting = Count("messages", filter=Q(messages__send_at__isnull=False))
    for name, count in Rule.objects.order_by("name").values_list("name").annotate(n=waiting):
        fails.add_metric([name], name in failing)
        waits.add_metric([name], count)
    yield from (fails, waits)
