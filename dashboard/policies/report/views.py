"""This view serves the auditor's report: a page to browse, a whole copy to print, and a CSV."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase

from dashboard.policies.report.exports import report_csv
from dashboard.policies.report.limits import limits_of
from dashboard.policies.report.params import CLASSES, PERIODS, ReportPageParams
from dashboard.policies.report.replicas import replicas_of
from dashboard.policies.report.scope import Scope
from dashboard.policies.report.summary import details_of, summarize
from dashboard.web.pages import render_page
from dashboard.web.params import BadParameters

PAGE = 25
LATEST_SHOWN = 5
# A copy to print holds up to this many replicas, and this many changes.
MOST_REPLICAS_PRINTED, MOST_CHANGES_PRINTED = 2000, 20_000
TOO_LONG = (
    f"A copy to print holds up to {MOST_REPLICAS_PRINTED:,} replicas and "
    f"{MOST_CHANGES_PRINTED:,} changes. Choose fewer clusters, policies or days, or take the CSV."
)


def report(request: HttpRequest) -> HttpResponseBase:
    context: dict[str, Any] = {"periods": PERIODS}
    try:
        params = context["params"] = ReportPageParams.read(request.GET)
        context["chips"] = _chips(params)
        scope = Scope(request.user, params)
        if params.format == "csv":
            return report_csv(scope)
        context |= _content(scope, params)
    except BadParameters as error:
        context["errors"] = error.messages
    is_printed = request.GET.get("format") == "print" and "errors" not in context
    return render_page(
        request, f"policies/report/{'print' if is_printed else 'page'}.html", context
    )


def _content(scope: Scope, params: ReportPageParams) -> dict[str, Any]:
    replicas, is_printed = replicas_of(scope, scope.templates), params.format == "print"
    if is_printed and len(replicas) > MOST_REPLICAS_PRINTED:
        raise BadParameters(format=TOO_LONG)
    summary = summarize(scope, replicas)
    is_too_long = len(replicas) > MOST_REPLICAS_PRINTED or summary.changes > MOST_CHANGES_PRINTED
    context = {"scope": scope, "summary": summary, "limits": limits_of(scope)}
    if is_printed:
        if is_too_long:
            raise BadParameters(format=TOO_LONG)
        return context | {"details": details_of(scope, replicas, None), "is_printed": True}
    page = Paginator(replicas, PAGE).get_page(params.page)
    return context | {
        "page": page,
        "details": details_of(scope, list(page), LATEST_SHOWN),
        "menus": _menus(scope),
        "too_long": TOO_LONG if is_too_long else "",
    }


def _chips(params: ReportPageParams) -> list[tuple[str, str]]:
    """Return the values that the form's own fields can't show, so that it doesn't drop them."""
    shown = {
        "label": 1,
        "managed_cluster": 1,
        **dict.fromkeys(CLASSES, 1),
        "policy": 0,
        "origin": 0,
    }
    return [(name, it) for name, count in shown.items() for it in getattr(params, name)[count:]]


def _menus(scope: Scope) -> list[tuple[str, list[str], list[str]]]:
    """Return each filter's name, options and choice."""
    rows, menus = list(scope.everything.values_list(*CLASSES.values()).distinct()), []
    for index, name in enumerate(CLASSES):
        chosen = getattr(scope.params, name)
        options = {line for row in rows for line in row[index].splitlines()}
        menus.append((name, sorted(options.union(chosen)), chosen))
    return menus
