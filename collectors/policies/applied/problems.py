"""This reports the policies that would apply a removed API or a faulty kubelet config."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import Q
from django.template.defaultfilters import truncatechars
from django.utils.http import urlencode

from collectors.clusters.models import Cluster
from collectors.findings.models import Finding
from collectors.findings.validity import mark_changed
from collectors.formats.formatting import counted
from collectors.manifests.report import Effect
from collectors.policies.applied.placements import SOURCE, Placement, placements_of
from collectors.policies.applied.verdicts import Fault, Verdict, verdict_on
from collectors.policies.links import policy_url
from collectors.policies.problems import LONGEST_MESSAGE
from collectors.policies.records import Origin
from collectors.subjects.judgement import Judgement, Problem, Severity
from collectors.subjects.summary import Summary, Tone

_TITLES = {
    Effect.BREAKS_NODE: "would stop the kubelet",
    Effect.REFUSED: "would apply a config that is refused",
    Effect.REMOVED: "would apply a removed API",
    Effect.IGNORED: "would apply a setting that has no effect",
    Effect.RISKY: "would apply something that may not work as meant",
}
_TITLE_FOR_NEXT_RELEASE = "applies an API that the next release removes"


def add_faults(clusters: Sequence[Cluster], judgements: dict[int, Judgement]) -> None:
    """Add the faults in what their policies would apply to these clusters' judgements."""
    placements = placements_of(clusters)
    for cluster in clusters:
        verdicts = {
            it: verdict_on(it.template.contents, it.release) for it in placements[cluster.pk]
        }
        found = [
            _problem(placement, fault)
            for placement, verdict in verdicts.items()
            for fault in verdict.faults
        ]
        problems = list({(it.check, it.namespace, it.name, it.key): it for it in found}.values())
        judgement = judgements[cluster.pk]
        judgements[cluster.pk] = replace(
            judgement,
            summary=_summary(cluster, judgement.summary, problems, verdicts),
            problems=[*judgement.problems, *problems],
            can_close=_closing_rule(judgement.can_close, verdicts),
        )
    _take_over_from_hubs([it for it in clusters if it.hub_id and placements[it.pk]])


def _problem(placement: Placement, fault: Fault) -> Problem:
    template, found = placement.template, fault.finding
    message = f"{found.message} See {found.object}, at {found.field} in {template.name}."
    # A field's place in a list is left out, so that reordering a policy reopens nothing.
    field = re.sub(r"\[\d+\]", "", found.field)
    what = _TITLE_FOR_NEXT_RELEASE if fault.is_for_next_release else _TITLES[found.effect]
    return Problem(
        *(found.rule, "Policy", template.managed_cluster, template.policy),
        key=f"{template.name} {found.object} {field}",
        severity=fault.severity if template.enforcing else Severity.WARNING,
        title=f"{template.policy} {what}",
        message=truncatechars(message, LONGEST_MESSAGE)
        + " The policy only informs for now." * (not template.enforcing),
        fix=found.advice,
        url=policy_url(template.policy, Origin.POLICY, template.pk),
        managed_cluster=template.managed_cluster if placement.is_elsewhere else "",
        sources=[placement.source],
        details={"template": template.name, "field": found.field},
    )


def _closing_rule(
    can_close: Callable[[Problem], bool], verdicts: dict[Placement, Verdict]
) -> Callable[[Problem], bool]:
    """A fault stays open if it is gone only because its field can no longer be judged."""
    by_template = {
        (it.template.managed_cluster, it.template.policy, it.template.name): verdict
        for it, verdict in verdicts.items()
    }

    def rule(problem: Problem) -> bool:
        if "template" not in problem.details:
            return can_close(problem)
        place = problem.namespace, problem.name, problem.details["template"]
        was_checked = by_template.get(place, Verdict()).has_checked(problem.details["field"])
        return was_checked and can_close(replace(problem, key=Origin.POLICY))

    return rule


def _summary(
    cluster: Cluster, summary: Summary, problems: list[Problem], verdicts: dict[Placement, Verdict]
) -> Summary:
    """A policy may be compliant, and its objects still break a node or the next upgrade."""
    remarks = [summary.detail]
    incomplete = (it.template for it, verdict in verdicts.items() if not verdict.is_complete)
    if unchecked := {(template.policy, template.name) for template in incomplete}:
        remarks.append(f"the objects of {counted(len(unchecked), 'template')} not fully checked")
    if problems:
        text = f"{counted(len(problems), 'fault')} in what is applied"
        tone = Tone.BAD if any(it.severity is Severity.ERROR for it in problems) else Tone.WARN
        if tone > summary.tone:
            url = f"/findings/?{urlencode({'cluster': cluster.name, 'subject': 'policies'})}"
            remarks.insert(0, summary.text)
            summary = replace(summary, tone=tone, text=text, url=url)
        else:
            remarks.insert(0, text)
    return replace(summary, detail=" · ".join(filter(None, remarks)))


def _take_over_from_hubs(managed: Sequence[Cluster]) -> None:
    """Have a hub judged again if it still reports a cluster that has since been registered."""
    places = (Q(cluster=it.hub_id, managed_cluster=it.managed_name) for it in managed)
    if managed:
        open_faults = Finding.objects.filter(
            until=None, subject=SOURCE, details__has_key="template"
        )
        reporting = open_faults.filter(Q(*places, _connector=Q.OR)).values("cluster")
        for hub in Cluster.objects.filter(pk__in=reporting):
            with transaction.atomic():
                hub.lock()
                mark_changed(hub, SOURCE)
