"""This folds the findings of one problem, on any number of clusters, into one row."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, F, Max, Min, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from collectors.findings.answers import Checked, check_findings
from collectors.findings.models import Finding
from dashboard.findings.queries import ORDER

MEMBERS_SHOWN = 5


@dataclass(frozen=True)
class Group:
    """The findings that share a check and a title. `members` holds the first few."""

    id: int
    count: int
    clusters: int
    since: datetime
    until: datetime | None
    members: list[Checked]

    @property
    def first(self) -> Checked:
        return self.members[0]

    @property
    def has_one_fix(self) -> bool:
        """Say whether all have the same fix. That is only known if all of them are shown."""
        return self.count == len(self.members) and len({it.finding.fix for it in self.members}) == 1

    @property
    def is_unconfirmed(self) -> bool:
        """Say whether none can be confirmed. That is only known if all of them are shown."""
        return self.count == len(self.members) and all(it.doubt for it in self.members)


def ranked_groups(findings: QuerySet[Finding], *, closed: bool = False) -> QuerySet[Finding, Any]:
    """Return a query of groups: the worst and most widespread first, or the latest to close."""
    groups = findings.values("group").annotate(
        worst=Min("severity_rank"), count=Count("*"), first_since=Min("since"), last=Max("until")
    )
    return groups.order_by(*["-last"] * closed, "worst", "-count", "first_since", "group")


def groups_of(findings: QuerySet[Finding], ranked: Iterable[dict[str, Any]]) -> list[Group]:
    """Load one page of `ranked_groups`, in a fixed number of queries."""
    rows = list(ranked)
    if not rows:
        return []
    chosen = findings.filter(group__in=[row["group"] for row in rows])
    # A hub's findings count for the managed clusters that they are about.
    places = chosen.values_list("group").annotate(
        own=Count("cluster", distinct=True, filter=Q(managed_cluster="")),
        managed=Count("managed_cluster", distinct=True, filter=~Q(managed_cluster="")),
    )
    clusters = {group: own + managed for group, own, managed in places.order_by()}
    numbered = chosen.alias(number=Window(RowNumber(), F("group"), list(ORDER)))
    first_few = numbered.filter(number__lte=MEMBERS_SHOWN).values_list("pk", flat=True)
    members = defaultdict(list)
    for member in check_findings(Finding.objects.filter(pk__in=first_few).order_by(*ORDER)):
        members[member.finding.group].append(member)
    return [
        Group(key, row["count"], clusters[key], row["first_since"], row["last"], members[key])
        for row in rows
        if members[key := row["group"]] and key in clusters  # It may have closed meanwhile.
    ]
