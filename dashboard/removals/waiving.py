"""The pages and the API both list, make and revoke waivers through these functions."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings.validity import mark_outdated
from collectors.removals.models import Waiver, in_force
from dashboard.removals.queries import assessed
from dashboard.removals.waiver_form import WaiverForm


def waivers_on(clusters: QuerySet[Cluster]) -> QuerySet[Waiver]:
    return Waiver.objects.filter(cluster__in=clusters.values("pk")).select_related("cluster")


@transaction.atomic
def waive_caller(
    cluster: Cluster, fields: Mapping[str, Any], author: str
) -> tuple[WaiverForm, list[Waiver]]:
    """Return the form and the waivers that were made. If there are none, the form says why."""
    cluster.lock()  # A second click waits here, and is then refused as a duplicate.
    form = WaiverForm(assessed([cluster])[0].readiness.evidence, fields)
    if not form.is_valid():
        return form, []
    made = [cluster.waivers.create(**it, author=author) for it in form.waivers()]
    mark_outdated([cluster])
    return form, made


@transaction.atomic
def revoke_waiver(waiver: Waiver, author: str) -> bool:
    """Return whether it was still in force. It stays on record, and its duplicates end with it."""
    waiver.cluster.lock()
    waiver.refresh_from_db(fields=["revoked_at", "revoked_by"])
    if not waiver.is_in_force:
        return False
    waiver.revoked_at, waiver.revoked_by = timezone.now(), author
    same = {"user": waiver.user, "api": waiver.api, "finding": waiver.finding}
    alike = waiver.cluster.waivers.filter(in_force(), **same)
    alike.update(revoked_at=waiver.revoked_at, revoked_by=author)
    mark_outdated([waiver.cluster])
    return True
