"""This module reports each replica that is not compliant, is flooding or is flapping."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from django.db.models import OuterRef, Subquery
from django.template.defaultfilters import truncatechars

from collectors.clusters.models import Cluster
from collectors.policies.advice import fix_for
from collectors.policies.copies import HubLinks, Replica
from collectors.policies.episodes import FLAP, FLOOD
from collectors.policies.evidence import diagnose_episodes
from collectors.policies.links import policy_url
from collectors.policies.models import Episode, Message, Span, Template
from collectors.policies.models.templates import policy_key_of, replica_key_of
from collectors.policies.records import BEGINNING, KIND_OF, SOURCE_OF, Origin
from collectors.policies.states import State, split_state
from collectors.storage.bulk import ids_in
from collectors.subjects.judgement import Problem, Severity

NONCOMPLIANT = "noncompliant"
LONGEST_MESSAGE = 1000

_TITLES = {NONCOMPLIANT: "is not compliant", FLOOD: "is flooding its history", FLAP: "is flapping"}
_SEVERITIES = {"critical": Severity.ERROR, "high": Severity.ERROR, "info": Severity.INFO}


class _Template(NamedTuple):
    cluster_id: int
    policy_key: int
    managed_cluster: str
    pk: int
    origin: str
    policy: str
    name: str
    severity: str
    unavailable_since: datetime | None
    quoted_message: int | None


class _Fault(NamedTuple):
    template: _Template
    severity: Severity
    since: datetime | None
    message: str
    fix: str


class Problems:
    """This holds some clusters' problems. A replica has at most one for each check."""

    def __init__(self, clusters: Sequence[Cluster], episodes: Sequence[Episode]) -> None:
        ids = [cluster.pk for cluster in clusters]
        self._faults: defaultdict[int, defaultdict[tuple[str, Replica], list[_Fault]]]
        self._faults = defaultdict(lambda: defaultdict(list))
        for check, fault in (*_violations(ids), *_churn(episodes)):
            replica = Replica(*fault.template[:3])
            self._faults[replica.cluster_id][check, replica].append(fault)
        self._links = HubLinks(ids)

    def of(self, cluster: Cluster) -> list[Problem]:
        faults = self._faults[cluster.pk]
        left_out = _reported_elsewhere(self._links, list(faults))
        return [
            self._problem(cluster, check, each)
            for (check, replica), each in faults.items()
            if (check, replica) not in left_out
        ]

    def closing_rule(self, cluster: Cluster) -> Callable[[Problem], bool]:
        """Return a function that says whether a problem that is no longer found may be closed.

        It may not if its policy can't be read. A violation also stays open while its policy is
        Pending or Unknown.
        """

        @cache
        def unproven() -> tuple[set[int], set[int]]:
            own = Template.objects.filter(cluster=cluster)
            unheard = own.filter(unavailable_since__isnull=False, gone=False)
            unheard |= own.filter(is_unread=True)
            undecided = own.filter(state__in=[State.UNKNOWN, State.PENDING], gone=False)
            keys = (set(it.values_list("replica_key", flat=True)) for it in (unheard, undecided))
            return next(keys), next(keys)

        def can_close(problem: Problem) -> bool:
            policy_key = policy_key_of(problem.key, problem.name)
            key = replica_key_of(cluster.pk, policy_key, problem.namespace)
            unheard, undecided = unproven()
            return key not in unheard and (problem.check != NONCOMPLIANT or key not in undecided)

        return can_close

    def _problem(self, cluster: Cluster, check: str, faults: list[_Fault]) -> Problem:
        first = min(faults, key=lambda it: (it.severity.rank, it.template.name))
        template, others = first.template, len(faults) - 1
        is_on_hub = template.managed_cluster != cluster.managed_name
        return Problem(
            *(check, KIND_OF[template.origin], template.managed_cluster, template.policy),
            key=template.origin,
            severity=first.severity,
            title=f"{template.policy} {_TITLES[check]}",
            message=first.message + f" (and {others:,} more)" * bool(others),
            fix=first.fix,
            url=policy_url(template.policy, template.origin, template.pk),
            managed_cluster=template.managed_cluster if is_on_hub else "",
            since=min(
                (it.since for it in faults if it.since and it.since > BEGINNING), default=None
            ),
            sources=[SOURCE_OF[template.origin]],
            confirmed=not template.unavailable_since,
        )


def _violations(clusters: list[int]) -> list[tuple[str, _Fault]]:
    failing = Template.objects.filter(
        cluster__in=ids_in(clusters), state=State.NONCOMPLIANT, gone=False
    )
    spans = Span.objects.filter(template=OuterRef("pk"), kind=State.NONCOMPLIANT).order_by("-start")
    rows = failing.values_list(*_Template._fields, Subquery(spans.values("start")[:1]))
    found = [(_Template(*columns), since) for *columns, since in rows]
    quoted = ids_in({it.quoted_message for it, _ in found if it.quoted_message is not None})
    texts = Message.objects.filter(pk__in=quoted).values_list("pk", "text")
    words = {
        pk: (truncatechars(split_state(it)[1], LONGEST_MESSAGE), fix_for(it)) for pk, it in texts
    }
    faults = []
    for template, since in found:
        text, fix = words.get(template.quoted_message or 0, ("It gives no message.", fix_for("")))
        # A Subscription has only one template, so its name would add nothing.
        text = text if template.origin == Origin.SUBSCRIPTION else f"{template.name}: {text}"
        severity = _SEVERITIES.get(template.severity, Severity.WARNING)
        faults.append((NONCOMPLIANT, _Fault(template, severity, since, text, fix)))
    return faults


def _churn(episodes: Sequence[Episode]) -> list[tuple[str, _Fault]]:
    """Return a fault for each episode.

    A policy may flood on thousands of clusters with one message, so those are diagnosed once.
    """

    def likeness(episode: Episode) -> tuple[object, ...]:
        template = episode.template
        gist = template.message and template.message.gist
        return template.cluster_id, template.policy_key, template.name, episode.kind, gist

    examples = {likeness(episode): episode for episode in episodes}
    diagnoses = dict(zip(examples, diagnose_episodes(list(examples.values())), strict=True))
    faults = []
    for episode in episodes:
        title, explanation, fix = diagnoses[likeness(episode)]
        template = _Template(*(getattr(episode.template, name) for name in _Template._fields))
        fault = _Fault(template, Severity.ERROR, episode.start, f"{title}. {explanation}", fix)
        faults.append((episode.kind, fault))
    return faults


def _reported_elsewhere(
    links: HubLinks, problems: list[tuple[str, Replica]]
) -> set[tuple[str, Replica]]:
    """Return the hub's problems that a managed cluster reports from its own copy.

    If that copy is out of date and shows no violation, the hub still reports the problem.
    """
    copies = {
        replica: [copy.key for copy in family[:-1]]
        for _, replica in problems
        if len(family := links.copies_of(replica)) > 1 and replica == family[-1]
    }
    if not copies:
        return set()
    keys = ids_in([key for each in copies.values() for key in each])
    rows = Template.objects.filter(replica_key__in=keys, gone=False).values_list(
        "replica_key", "state", "cluster__policy_membership__is_trusted"
    )
    trusted = {key for key, _, is_trusted in rows if is_trusted}
    failing = trusted | {key for key, state, _ in rows if state == State.NONCOMPLIANT}
    return {
        (check, replica)
        for check, replica in problems
        if (failing if check == NONCOMPLIANT else trusted).intersection(copies.get(replica, ()))
    }
