"""This view compares two messages clause by clause."""

from django.http import Http404, HttpRequest, HttpResponse

from collectors.clusters.models import Cluster
from collectors.policies.causes import EXPLANATIONS, Cause, cause_of
from collectors.policies.messages.compare import compare
from collectors.policies.messages.meaning import fingerprint
from collectors.policies.models import ComplianceEvent
from dashboard.policies.params import CompareParams
from dashboard.web.pages import render_page
from dashboard.web.params import BadParameters


def comparison(request: HttpRequest) -> HttpResponse:
    try:
        params = CompareParams.read(request.GET)
        if len(set(params.event)) != 2:
            raise BadParameters(event="Choose two events to compare.")
    except BadParameters as error:
        return render_page(request, "policies/compare.html", {"errors": error.messages})
    events = ComplianceEvent.objects.filter(
        pk__in=params.ticked, cluster__in=Cluster.objects.visible_to(request.user)
    )
    pair = list(
        events.select_related("cluster", "template", "message").order_by("time", "message__digest")
    )
    if len(pair) != 2:
        raise Http404
    before, after = (event.message.text for event in pair)
    earlier, later = fingerprint(before), fingerprint(after)
    cause = cause_of(later, earlier)
    explanation = EXPLANATIONS[cause]
    # Two messages alone can show that they differ, but not that the later one is new.
    if cause == Cause.CHANGED and pair[1].cause == Cause.RECURRING:
        cause, explanation = Cause.RECURRING, EXPLANATIONS[Cause.RECURRING]
    elif cause == Cause.CHANGED and pair[1].cause != Cause.CHANGED:
        explanation = "They say different things"
    context = {
        "states": dict.fromkeys([earlier.state, later.state]),
        "pair": pair,
        "cause": cause,
        "explanation": explanation,
        "differences": compare(before, after),
    }
    return render_page(request, "policies/compare.html", context)
