"""This gives templates the heartbeat, for the banner that says that background work has failed."""

from collections.abc import Callable

from django.db.models import Exists
from django.http import HttpRequest

from collectors.clusters.models import Heartbeat
from collectors.notifications.models import Rule


def heartbeat(request: HttpRequest) -> dict[str, Callable[[], Heartbeat | None]]:
    """This is a context processor. Only a template that shows the banner makes the query."""
    return {"read_heartbeat": _read}


def _read() -> Heartbeat | None:
    return Heartbeat.objects.annotate(rules_fail=Exists(Rule.failing())).first()
