"""This module lists the policies that match a page's filters, each with its churn."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from collectors.clusters.models import Cluster
from collectors.policies.models import Template
from collectors.policies.states import State
from collectors.storage.bulk import ids_in
from dashboard.policies.churn import Policy
from dashboard.policies.doubts import Doubts
from dashboard.policies.from_history import BY_POLICY, History, count_replicas, policies_of
from dashboard.policies.from_rollups import Rollups
from dashboard.policies.params import ChurnParams


class PolicyList:
    """A list reads the rollups where they can answer, and otherwise the templates' history."""

    def __init__(self, clusters: QuerySet[Cluster], params: ChurnParams) -> None:
        self.doubts, self.window = Doubts.among(clusters), params.window()
        self.everything = counted_once(clusters)
        in_any_state = params.narrow(self.everything)
        self.templates = params.in_state(in_any_state, self.doubts)
        can_roll_up = not params.is_narrowed and not self.doubts.has_unjudged
        self.rollups = Rollups.covering(clusters, self.window) if can_roll_up else None
        policies = self.rollups.policies() if self.rollups else policies_of(self.templates)
        history = History(self.templates, self.window, BY_POLICY, policies)
        if not self.rollups:
            history.add_counts()
        history.add_episodes()
        history.discount_unread_time(self.doubts)
        self._discount_unread_states(policies)
        self.policies = _named(policies)
        self.count_in_any_state = sum(not policy.gone for policy in self.policies)
        if params.state:
            unfiltered = count_replicas(in_any_state)
            self.count_in_any_state = len(unfiltered)
            for key in policies.keys() & unfiltered.keys():
                policies[key].unfiltered_replicas = sum(unfiltered[key].values())

    def add_activity(self, policies: Sequence[Policy]) -> None:
        """Load the sparklines of these policies, which are the ones on the page."""
        by_key = {policy.key: policy for policy in policies}
        if self.rollups and self.rollups.has_activity:
            self.rollups.add_activity(by_key)
        else:
            templates = self.templates.filter(policy_key__in=by_key)
            History(templates, self.window, BY_POLICY, by_key).add_activity()

    def standards(self) -> set[str]:
        if self.rollups:
            return self.rollups.standards
        lists = self.everything.values_list("standards", flat=True).distinct()
        return {standard for each in lists for standard in each.splitlines()}

    def _discount_unread_states(self, policies: dict[int, Policy]) -> None:
        for key, counts in count_replicas(self.doubts.untrusted(self.templates)).items():
            if policy := policies.get(key):
                # A poll may have stored replicas that the rollups don't count yet.
                unproven = min(counts[State.COMPLIANT], policy.replicas[State.COMPLIANT])
                policy.replicas[State.COMPLIANT] -= unproven
                policy.replicas[State.UNKNOWN] += unproven


def counted_once(clusters: QuerySet[Cluster]) -> QuerySet[Template]:
    """Return these clusters' templates, with only the best copy of each replica."""
    ids = clusters.order_by().values("pk")
    return Template.objects.filter(cluster__in=ids).exclude(duplicate_of__in=ids)


def _named(policies: dict[int, Policy]) -> list[Policy]:
    """Give the policies their names, and return them in that order."""
    listed, parameters = ids_in(policies).sql, ids_in(policies).params
    # One template of each policy is enough, and the ORM can't select from a list of keys.
    table = Template._meta.db_table
    examples = RawSQL(
        f"WITH listed(policy_key) AS ({listed}) SELECT (SELECT id FROM {table} AS example"
        " WHERE example.policy_key = listed.policy_key LIMIT 1) FROM listed",
        parameters,
    )
    names = Template.objects.filter(pk__in=examples)
    for key, origin, name in names.values_list("policy_key", "origin", "policy"):
        policies[key].key, policies[key].origin, policies[key].policy = key, origin, name
    return sorted(policies.values(), key=lambda it: (it.policy, it.origin))
