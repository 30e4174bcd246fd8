"""This finds the uploads that a user may see."""

from typing import Any

from django.db.models import Q, QuerySet

from collectors.clusters.models import Cluster
from collectors.files.models import Upload


def uploads_of(user: Any) -> QuerySet[Upload]:
    """Return the user's uploads, newest first, but none into a cluster now hidden from them."""
    visible = Q(cluster=None) | Q(cluster__in=Cluster.objects.visible_to(user))
    return Upload.objects.filter(visible, user=user).select_related("cluster").order_by("-pk")
