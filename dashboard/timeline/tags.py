"""These tags lead from any page to the timeline, after `{% load timeline %}`."""

from typing import Any

from django import template

from collectors.clusters.models import Cluster
from dashboard.timeline.formatting import before_url, stamp, story_url
from dashboard.timeline.rows import Row

register = template.Library()
register.filter("stamp", stamp)
register.simple_tag(before_url)
register.simple_tag(story_url)

LATEST = 15


@register.inclusion_tag("timeline/_object_changes.html")
def object_changes(cluster: Cluster, kind: str, namespace: str, name: str) -> dict[str, Any]:
    """Show the latest changes of one object, oldest first."""
    changes = cluster.changes.filter(kind=kind, namespace=namespace, name=name, is_transition=True)
    latest = list(changes.order_by("-time", "-pk")[: LATEST + 1])
    return {
        **{"cluster": cluster, "kind": kind, "namespace": namespace, "name": name},
        "rows": [Row(change, cluster) for change in reversed(latest[:LATEST])],
        "has_more": len(latest) > LATEST,
    }
