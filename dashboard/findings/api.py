"""This API route lists findings."""

from django.http import HttpRequest
from ninja import Query, Router

from collectors.findings.answers import bring_up_to_date, check_findings
from dashboard.findings.items import FindingItem
from dashboard.findings.queries import ORDER, FindingFilters
from dashboard.web.paging import ListParams, Page, rows_after

router = Router(tags=["findings"])


class FindingParams(FindingFilters, ListParams):
    pass


@router.get("", response=Page[FindingItem])
def list_findings(request: HttpRequest, params: Query[FindingParams]) -> Page[FindingItem]:
    """What needs attention, worst first and then longest open."""
    bring_up_to_date(params.clusters(request.user), *params.subject)
    findings, cursor = rows_after(params.findings(request.user), params, ORDER)
    return Page(items=list(map(FindingItem.of, check_findings(findings))), next=cursor)
