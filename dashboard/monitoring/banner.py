from collections.abc import Callable

from django.http import HttpRequest

from collectors.clusters.models import Pulse


def pulse(request: HttpRequest) -> dict[str, Callable[[], Pulse | None]]:
    """A context processor. Only a template that shows the banner makes the query."""
    return {"read_pulse": Pulse.objects.first}
