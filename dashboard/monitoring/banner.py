"""This gives templates the heartbeat, for the banner that says that collection has stopped."""

from collections.abc import Callable

from django.http import HttpRequest

from collectors.clusters.models import Heartbeat


def heartbeat(request: HttpRequest) -> dict[str, Callable[[], Heartbeat | None]]:
    """This is a context processor. Only a template that shows the banner makes the query."""
    return {"read_heartbeat": Heartbeat.objects.first}
