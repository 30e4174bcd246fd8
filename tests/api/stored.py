"""These functions read back what a poll stored."""

from collectors.clusters.models import Source


def counts(cluster):
    return dict(cluster.events.values_list("name", "count"))


def cursor_of(source):
    (cursor,) = Source.objects.get(pk=source.pk).cursor.values()
    return cursor
