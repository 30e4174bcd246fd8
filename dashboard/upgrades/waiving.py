"""The page and the API both waive a finding of the checklist through these functions."""

from django.db import transaction

from collectors.clusters.models import Cluster
from collectors.findings.validity import mark_outdated
from collectors.removals.models import Waiver, in_force
from collectors.upgrades.obstacles import Obstacle
from collectors.upgrades.preflight import Item
from collectors.upgrades.route import Destination
from dashboard.removals.waiver_form import WaiverTerms
from dashboard.upgrades.queries import preflight_of


def waivable_item(cluster: Cluster, destination: Destination | None, identity: str) -> Item | None:
    items = (it for it in preflight_of(cluster, destination).items if it.obstacle.rule.is_waivable)
    return next((it for it in items if it.obstacle.identity == identity), None)


@transaction.atomic
def waive_finding(
    cluster: Cluster, obstacle: Obstacle, form: WaiverTerms, author: str
) -> tuple[Waiver, bool]:
    """Return the waiver that is then in force, and whether this call made it."""
    cluster.lock()  # A second click waits here, and then finds the first one's waiver.
    if waiver := cluster.waivers.filter(in_force(), finding=obstacle.identity).first():
        return waiver, False
    waiver = cluster.waivers.create(
        finding=obstacle.identity,
        finding_title=f"{obstacle.title} ({obstacle.kind} {obstacle.object})",
        author=author,
        **form.terms(),
    )
    mark_outdated([cluster], "upgrades")
    return waiver, True
