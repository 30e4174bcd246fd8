from typing import Any

from django.db.models import Q, QuerySet

from collectors.clusters.models import Cluster
from collectors.files.models import Upload


def uploads_of(user: Any) -> QuerySet[Upload]:
    """Their own, newest first, less those into a cluster that they can no longer see."""
    visible = Q(cluster=None) | Q(cluster__in=Cluster.objects.visible_to(user))
    return Upload.objects.filter(visible, user=user).select_related("cluster").order_by("-pk")
