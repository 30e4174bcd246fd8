"""This view serves the auditor's report: a page to browse, a whole copy to print, and a CSV."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase, QueryDict

from collectors.policies.causes import EXPLANATIONS, NOISE
from dashboard.policies.report.exports import report_csv
from dashboard.policies.report.limits import limits_of
from dashboard.policies.report.params import CLASSES, FILTERS, PERIODS, ReportPageParams
from dashboard.policies.report.replicas import replicas_of
from dashboard.policies.report.scope import Scope
from dashboard.policies.report.summary import details_of, summarize
from dashboard.web.pages import render_page
from dashboard.web.params import BadParameters

PAGE = 25
LATEST_SHOWN = 5
# A copy to print holds up to this many replicas, and this many changes.
MOST_REPLICAS_PRINTED, MOST_CHANGES_PRINTED = 2000, 20_000
# Paper has no tooltips, so a copy to print explains the causes of real changes at its end.
CAUSES = {cause: meaning for cause, meaning in EXPLANATIONS.items() if cause not in NOISE}
TOO_LONG = (
    f"A copy to print holds up to {MOST_REPLICAS_PRINTED:,} replicas and "
    f"{MOST_CHANGES_PRINTED:,} changes. Choose fewer clusters, policies or days, or take the CSV."
)


def report(request: HttpRequest) -> HttpResponseBase:
    context: dict[str, Any] = {"periods": PERIODS, "menus": []}
    try:
        params = ReportPageParams.read(request.GET)
        scope = Scope(request.user, params)
        if params.format == "csv":
            return report_csv(scope)
        context |= _content(scope, params)
    except BadParameters as error:
        context["errors"] = error.messages
    context |= _form(request.GET, [name for name, *_ in context["menus"]])
    template = "print" if context.get("is_printed") else "page"
    return render_page(request, f"policies/report/{template}.html", context)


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
        details = details_of(scope, replicas, None)
        return context | {"details": details, "causes": CAUSES, "is_printed": True}
    page = Paginator(replicas, PAGE).get_page(params.page)
    return context | {
        "page": page,
        "details": details_of(scope, list(page), LATEST_SHOWN),
        "menus": _menus(scope),
        "too_long": TOO_LONG if is_too_long else "",
    }


def _form(query: QueryDict, menus: list[str]) -> dict[str, Any]:
    """Fill the form from what was sent, so that one bad value doesn't clear the others.

    A value that no field can show becomes a chip.
    """
    given = {name: list(filter(None, query.getlist(name))) for name in FILTERS}
    in_fields = {"cluster": len(given["cluster"]), "label": 1, "managed_cluster": 1}
    in_fields |= dict.fromkeys(menus, 1)
    chips = [(name, it) for name in FILTERS for it in given[name][in_fields.get(name, 0) :]]
    return {"params": given, "chips": chips}


def _menus(scope: Scope) -> list[tuple[str, list[str], list[str]]]:
    """Return each filter's name, options and choice."""
    rows, menus = list(scope.everything.values_list(*CLASSES.values()).distinct()), []
    for index, name in enumerate(CLASSES):
        chosen = getattr(scope.params, name)
        options = {line for row in rows for line in row[index].splitlines()}
        menus.append((name, sorted(options.union(chosen)), chosen))
    return menus
