"""This module lists the kinds of object that report compliance, and stores those from files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from collectors.api.follow import Change
from collectors.api.polling import Poll
from collectors.api.resources import Resource
from collectors.clusters.models import Cluster, State
from collectors.formats.decoding import Object
from collectors.policies import availability
from collectors.policies.parse import GROUP, newest_in_policy, parse_managed_cluster, parse_policy
from collectors.policies.parse_current import parse_constraint, parse_report, parse_subscription
from collectors.policies.parse_standalone import parse_standalone
from collectors.policies.records import Unusable
from collectors.policies.store import Batch, Parser
from collectors.subjects.file_kinds import ANY_KIND, FileKind, Tally

CLUSTERS = "cluster.open-cluster-management.io"


@dataclass(frozen=True)
class Kind:
    source: str
    group: str
    kind: str
    plural: str
    parse: Parser
    # This finds an object's latest time more quickly than parsing does.
    date: Callable[[Object], datetime | None] | None = None
    # Older roles don't allow this kind, so a denial doesn't fail the source.
    is_optional: bool = False

    def served(self, poll: Poll) -> list[Resource]:
        """Return the cluster's resources of this kind, each at one version.

        Gatekeeper makes a kind for each template, and serves all of them at several versions.
        """
        found: dict[str, Resource] = {}
        for version in poll.client.groups.get(self.group, []):
            for resource in poll.client.served(self.group, version):
                if self.plural in (resource.plural, ANY_KIND):
                    found.setdefault(resource.plural, resource)
            if found and self.plural != ANY_KIND:
                break
        return list(found.values())

    def store_dumped(self, cluster: Cluster, items: Sequence[Object], captured: datetime) -> Tally:
        batch = Batch(cluster, captured, is_outranked=_was_polled(cluster, self.source))
        return batch.store(self.parse, [Change("ADDED", each) for each in items])

    def newest(self, item: Object) -> datetime | None:
        if self.date:
            return self.date(item)
        try:
            reading = self.parse(item)
        except Unusable:
            return None
        return max(filter(None, (reading.newest, reading.created)), default=None)


KINDS = [
    Kind("policies", GROUP, "Policy", "policies", parse_policy, newest_in_policy),
    *(
        Kind("policies", GROUP, kind, plural, parse_standalone, is_optional=True)
        for kind, plural in (
            ("ConfigurationPolicy", "configurationpolicies"),
            ("OperatorPolicy", "operatorpolicies"),
        )
    ),
    Kind(
        "subscriptions", "operators.coreos.com", "Subscription", "subscriptions", parse_subscription
    ),
    Kind("policyreports", "wgpolicyk8s.io", "PolicyReport", "policyreports", parse_report),
    Kind(
        "policyreports",
        "wgpolicyk8s.io",
        "ClusterPolicyReport",
        "clusterpolicyreports",
        parse_report,
    ),
    Kind("policyreports", "openreports.io", "Report", "reports", parse_report),
    Kind("policyreports", "openreports.io", "ClusterReport", "clusterreports", parse_report),
    # The first drafts of openreports.io, and their examples, used this name.
    Kind("policyreports", "openreports.io", "PolicyReport", "policyreports", parse_report),
    Kind("constraints", "constraints.gatekeeper.sh", ANY_KIND, ANY_KIND, parse_constraint),
]


def _was_polled(cluster: Cluster, source: str) -> bool:
    has_answered = Q(last_success__isnull=False) | Q(outcome=State.NOT_INSTALLED)
    return not cluster.is_snapshot and cluster.sources.filter(has_answered, name=source).exists()


def _changed_at(item: Object) -> datetime | None:
    try:
        return parse_managed_cluster(item).since
    except Unusable:
        return None


FILE_KINDS = [
    *(
        FileKind(
            each.group, each.kind, each.plural, each.store_dumped, each.newest, source=each.source
        )
        for each in KINDS
    ),
    FileKind(
        CLUSTERS,
        "ManagedCluster",
        "managedclusters",
        availability.store_dumped,
        _changed_at,
        source="managedclusters",
        is_state=True,
    ),
]
