"""These functions read back what a poll stored."""

from collectors.api.polling import DIGESTS
from collectors.clusters.models import Source


def counts(cluster):
    return dict(cluster.events.values_list("name", "count"))


def cursor_of(source):
    keys = Source.objects.get(pk=source.pk).cursor
    (cursor,) = (value for key, value in keys.items() if key != DIGESTS)
    return cursor
