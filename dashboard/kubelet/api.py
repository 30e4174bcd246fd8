from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel

from collectors.manifests.report import Effect
from collectors.subjects.judgement import Severity
from dashboard.kubelet import queries
from dashboard.web.paging import ListParams, Page, page_of

PATH = "kubelet"
router = Router(tags=["kubelet"])


class KubeletParams(queries.FindingParams, ListParams):
    pass


class KubeletItem(BaseModel):
    cluster: str
    object: str
    field: str
    rule: str
    severity: Severity
    effect: Effect
    message: str
    owner: str | None


@router.get("", response=Page[KubeletItem])
def list_findings(request: HttpRequest, params: Query[KubeletParams]) -> Page[KubeletItem]:
    """The findings on each cluster's own KubeletConfigs. `owner` is what generated the object."""
    rows = queries.findings(queries.fleet_of(request.user, params), params)
    items = (KubeletItem(cluster=cluster.name, **found.as_item()) for cluster, found in rows)
    return page_of(
        items, params, key=lambda it: (it.cluster, it.object, it.field, it.rule, it.message)
    )
