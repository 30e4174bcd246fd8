"""This writes a cluster's rows for the fleet's lists, in place of those that it had."""

from collections.abc import Callable
from typing import Any

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.kubelet.inventory import Inventory
from collectors.kubelet.models import ClusterRow, FindingRow, PoolRow
from collectors.kubelet.pools.comparing import PoolSettings
from collectors.kubelet.pools.pool_state import PoolState
from collectors.manifests.report import ManifestFinding


def prepare_rows(inventory: Inventory) -> Callable[[], None]:
    """Work out the rows now, and return the function that writes them in a transaction."""
    cluster, report = inventory.cluster, inventory.report
    totals = ClusterRow(
        cluster=cluster,
        config_count=len(inventory.layout.configs),
        lacks_configs=inventory.files_lack_configs,
        not_checked_count=len(report.not_checked),
        not_checked=[[item.object, item.reason] for item in report.not_checked],
    )
    findings = [_finding_row(cluster, finding) for finding in report.findings]
    pools = [_pool_row(inventory, state) for state in inventory.pools]

    def write() -> None:
        delete_rows(cluster)
        totals.save(force_insert=True)
        FindingRow.objects.bulk_create(findings, batch_size=500)
        PoolRow.objects.bulk_create(pools, batch_size=500)

    return write


def delete_rows(sender: Cluster, **_: Any) -> None:
    """This also runs when a cluster is deleted, so that no list has to leave its rows out."""
    for model in ClusterRow, FindingRow, PoolRow:
        model.objects.filter(cluster=sender).delete()


def _finding_row(cluster: Cluster, finding: ManifestFinding) -> FindingRow:
    return FindingRow(
        cluster=cluster,
        cluster_name=cluster.name,
        config=finding.object,
        field=finding.field,
        rule=finding.rule,
        effect_rank=finding.effect.rank,
        message=finding.message,
        fix=finding.fix,
        owner=finding.owner or "",
    )


def _pool_row(inventory: Inventory, state: PoolState) -> PoolRow:
    settings, is_known = PoolSettings.of(state.settings).as_json(), inventory.knows(state)
    # Each kind of trouble outranks all those after it.
    troubles = [state.refused, state.rollout != "updated", state.lost_fields, not is_known]
    return PoolRow(
        cluster=inventory.cluster,
        cluster_name=inventory.cluster.name,
        name=state.pool.name,
        rollout=state.rollout,
        machines=state.machines,
        updated_machines=state.pool.rollout.updated,
        winner=state.winner.config.name if state.winner else "",
        winner_pool=state.winner.source if state.winner else "",
        refused_count=len(state.refused),
        lost_count=len(state.lost_fields),
        trouble_rank=sum(2**place for place, it in enumerate(reversed(troubles)) if not it),
        settings=settings,
        settings_digest=digest(settings) if is_known else None,
    )
