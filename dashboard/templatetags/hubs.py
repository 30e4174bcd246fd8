"""This tag loads what a cluster's page says about its hub."""

from typing import Any

from django import template
from django.template import Context

from collectors.clusters.models import Cluster
from collectors.hubs.availability import availability_of
from collectors.hubs.configuring import settings_of
from collectors.hubs.models import member_of

register = template.Library()


@register.simple_tag(takes_context=True)
def hub_facts(context: Context, cluster: Cluster) -> dict[str, Any]:
    visible, member = Cluster.objects.visible_to(context["user"]), member_of(cluster)
    managed = visible.filter(hub=cluster).count()
    settings = settings_of(cluster.hub) if cluster.is_hub_only and cluster.hub else None
    return {
        "hub": cluster.hub_id and visible.filter(pk=cluster.hub_id).first(),
        "available": availability_of(cluster),
        "has_left": member and member.has_left,
        "awaited_account": settings and settings.service_account,
        "is_hub": managed > 0,
        "managed": managed,
    }
