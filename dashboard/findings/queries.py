"""These filters choose findings. The page, its CSV and the API route share them."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import Field

from collectors.findings.models import Finding
from collectors.subjects.judgement import Severity
from collectors.subjects.registry import subjects_with_findings
from dashboard.web.choices import one_of
from dashboard.web.cluster_filter import ClusterParams

# The findings that are listed one by one come worst first, then longest open.
ORDER: dict[str, type] = {"severity_rank": int, "since": datetime, "id": int}
LATELY = timedelta(days=7)
# Each age has its label, and the least and the most time since the finding opened.
AGES: dict[str, tuple[str, timedelta | None, timedelta | None]] = {
    "1h": ("Under an hour", None, timedelta(hours=1)),
    "24h": ("Under a day", None, timedelta(days=1)),
    "7d": ("Under a week", None, timedelta(days=7)),
    "over-7d": ("Over a week", timedelta(days=7), None),
}
_STATES = {"open": Q(until=None), "closed": Q(until__isnull=False), "all": Q()}


class FindingFilters(ClusterParams):
    subject: list[Annotated[str, one_of(subjects_with_findings())]] = []
    check: list[str] = []
    severity: list[Severity] = []
    state: Literal["open", "closed", "all"] = "open"

    def findings(self, user: Any) -> QuerySet[Finding]:
        return self.in_any_state(user).filter(_STATES[self.state])

    def in_any_state(self, user: Any) -> QuerySet[Finding]:
        filters: dict[str, Any] = {
            "subject__in": self.subject,
            "check_name__in": self.check,
            "severity_rank__in": [severity.rank for severity in self.severity],
        }
        found = Finding.objects.filter(**{name: it for name, it in filters.items() if it})
        return found if self.is_whole_fleet(user) else found.filter(cluster__in=self.clusters(user))


class FindingsPageParams(FindingFilters):
    """The page has more filters than the API, and shows only what closed lately."""

    state: Literal["open", "closed"] = "open"
    q: str = ""
    age: Annotated[str, one_of(AGES)] | None = None
    managed_cluster: list[str] = []
    group: int | None = Field(None, ge=-(2**63), lt=2**63)
    page: int = Field(1, ge=1)
    format: Literal["csv"] | None = None

    def findings(self, user: Any) -> QuerySet[Finding]:
        return self.in_state(user, self.state)

    def in_state(self, user: Any, state: str) -> QuerySet[Finding]:
        now = timezone.now()
        found = self.in_any_state(user)
        found = (
            found.filter(until=None) if state == "open" else found.filter(until__gte=now - LATELY)
        )
        if self.group is not None:
            found = found.filter(group=self.group)
        if self.managed_cluster:
            found = found.filter(managed_cluster__in=self.managed_cluster)
        if text := self.q.strip():
            columns = "title", "message", "name", "namespace", "managed_cluster"
            found = found.filter(Q(**{f"{it}__icontains": text for it in columns}, _connector=Q.OR))
        _, least, most = AGES.get(self.age or "", ("", None, None))
        found = found.filter(since__lte=now - least) if least else found
        return found.filter(since__gt=now - most) if most else found

    def count_on_hubs(self, user: Any) -> int:
        """Count the findings that hubs hold about managed clusters with the chosen names."""
        if not self.cluster:
            return 0
        on_hubs = {"cluster": [], "managed_cluster": self.cluster}
        return self.model_copy(update=on_hubs).findings(user).count()

    @property
    def is_filtered(self) -> bool:
        narrowing = self.subject, self.check, self.severity, self.q, self.age, self.managed_cluster
        return any(narrowing) or self.group is not None
