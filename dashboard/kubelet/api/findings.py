"""This is /api/v1/kubelet, which lists the findings on each cluster's own KubeletConfigs."""

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel

from collectors.findings.answers import bring_up_to_date
from collectors.manifests.report import Effect
from dashboard.kubelet.queries import FindingParams, SeverityName
from dashboard.web.paging import ListParams, Page, rows_after

ORDER = dict.fromkeys(("cluster_name", "config", "field", "rule", "message"), str)

router = Router(tags=["kubelet"])


class KubeletParams(FindingParams, ListParams):
    pass


class KubeletItem(BaseModel):
    cluster: str
    object: str
    field: str
    rule: str
    severity: SeverityName
    effect: Effect
    message: str
    owner: str | None


@router.get("", response=Page[KubeletItem])
def list_findings(request: HttpRequest, params: Query[KubeletParams]) -> Page[KubeletItem]:
    """List the findings on each cluster's KubeletConfigs. `owner` is what generated the object."""
    bring_up_to_date(params.clusters(request.user), "kubelet")
    rows, cursor = rows_after(params.findings(request.user), params, ORDER)
    items = [KubeletItem(cluster=row.cluster_name, **row.finding.as_item()) for row in rows]
    return Page(items=items, next=cursor)
