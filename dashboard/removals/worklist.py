"""The worklist ranks the fleet's callers by the number of clusters that each one's fix frees."""

from django.core.paginator import Paginator
from django.http import HttpRequest

from dashboard.removals.exports import worklist_csv
from dashboard.removals.fleet import PAGE_SIZE, Fleet, ListParams
from dashboard.removals.pages import Content, page
from dashboard.removals.work import callers_matching, totals_by_caller, work_for


class WorklistParams(ListParams):
    sort: str = "-frees"


@page("removals/worklist.html")
def worklist(request: HttpRequest) -> Content:
    params = WorklistParams.read(request.GET)
    fleet = Fleet(params.clusters(request.user), params)
    rollups = callers_matching(fleet.rollups, params.q)
    totals = totals_by_caller(rollups, params.sort)
    if params.format:
        return worklist_csv(rollups, list(totals))
    shown = Paginator(totals, PAGE_SIZE).get_page(params.page)
    work = work_for(rollups, list(shown))
    is_best_first = params.sort == "-frees" and shown.number == 1
    best = work if is_best_first else work_for(rollups, totals_by_caller(rollups, "-frees")[:1])
    return fleet.context | {"sort": params.sort, "page": shown, "work": work, "best": best[:1]}
