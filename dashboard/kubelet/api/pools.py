"""The route /api/v1/pools lists MachineConfigPools, with their effective kubelet settings."""

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from collectors.clusters.models import Cluster
from collectors.clusters.trust import trust_in, with_sources
from collectors.findings.answers import bring_up_to_date
from collectors.kubelet.inventory import Inventory, load_inventories
from collectors.kubelet.pools.pool_state import PoolState
from collectors.kubelet.sources import SOURCE
from collectors.storage.bulk import ids_in
from dashboard.kubelet.effective import setting_rows
from dashboard.kubelet.queries import PoolParams
from dashboard.web.paging import ListParams, Page, rows_after
from dashboard.web.params import BadParameters

ORDER = {"cluster_name": str, "name": str}
LACKS_A_CONFIG = "A config that may set its settings is missing"

router = Router(tags=["kubelet"])


class PoolListParams(PoolParams, ListParams):
    pass


class SettingItem(BaseModel):
    value: str = Field(description="As it would be written in YAML.")
    origin: str = Field(description="`config`, `operator`, `template` or `default`.")
    config: str | None


class LossItem(BaseModel):
    field: str
    config: str
    wanted: str
    actual: str


class PoolItem(BaseModel):
    cluster: str
    name: str
    rollout: str
    machines: int | None
    updated_machines: int | None
    config: str | None = Field(description="The KubeletConfig that wins.")
    configs: list[str] = Field(description="All that reach the pool, in the order they apply.")
    refused: list[str]
    lost: list[LossItem] = Field(description="What a config asks for, and a later one replaces.")
    release: str = Field(description="The Kubernetes minor that the settings are worked out for.")
    settings: dict[str, SettingItem]
    doubt: str | None = Field(description="Why the settings may be wrong.")


@router.get("", response=Page[PoolItem])
def list_pools(request: HttpRequest, params: Query[PoolListParams]) -> Page[PoolItem]:
    """List the pools. Their settings are worked out from the configs, not read from a node."""
    if bool(params.setting) != bool(params.value):
        raise BadParameters(value="Give `setting` and `value` together.")
    bring_up_to_date(params.clusters(request.user), "kubelet")
    rows, cursor = rows_after(params.pools(request.user).defer("settings"), params, ORDER)
    clusters = Cluster.objects.filter(pk__in=ids_in({row.cluster_id for row in rows}))
    states = {
        (inventory.cluster.pk, state.pool.name): (inventory, state)
        for inventory in load_inventories(with_sources(clusters, SOURCE.name))
        for state in inventory.pools
    }
    # A pool may have been deleted since its row was written.
    found = filter(None, (states.get((row.cluster_id, row.name)) for row in rows))
    return Page(items=[_item(*each) for each in found], next=cursor)


def _item(inventory: Inventory, state: PoolState) -> PoolItem:
    doubt = trust_in(inventory.cluster, [SOURCE.name]).brief
    return PoolItem(
        cluster=inventory.cluster.name,
        name=state.pool.name,
        rollout=state.rollout,
        machines=state.machines,
        updated_machines=state.pool.rollout.updated,
        config=state.winner.config.name if state.winner else None,
        configs=[layer.config.name for layer in state.layers],
        refused=[config.name for config in state.refused],
        lost=[LossItem(**vars(loss)) for loss in state.losses],
        release=str(state.release),
        settings={
            name: SettingItem(value=value, origin=origin.name.lower(), config=config or None)
            for name, value, origin, config in setting_rows(state.settings)
        },
        doubt=doubt or (None if inventory.knows(state) else LACKS_A_CONFIG),
    )
