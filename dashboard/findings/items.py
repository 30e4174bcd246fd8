"""This is a finding as the API and the CSV give it."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from collectors.findings.answers import Checked
from collectors.subjects.judgement import Severity


class FindingItem(BaseModel):
    id: int
    cluster: str
    managed_cluster: str | None = Field(description="For a hub's finding, the cluster it is about.")
    subject: str
    check: str
    severity: Severity
    kind: str
    namespace: str | None
    name: str
    title: str = Field(description="The same on every cluster that has this problem.")
    message: str
    fix: str
    url: str = Field(description="The path of the page that shows the evidence.")
    since: datetime
    until: datetime | None
    confirmed: bool = Field(description="False if the evidence is now too old or incomplete.")
    doubt: str | None = Field(description="Why it isn't confirmed.")

    @classmethod
    def of(cls, checked: Checked) -> Self:
        finding = checked.finding
        same = "id", "subject", "severity", "kind", "name", "title", "message", "fix", "url"
        return cls(
            **{name: getattr(finding, name) for name in (*same, "since", "until")},
            cluster=finding.cluster.name,
            managed_cluster=finding.managed_cluster or None,
            check=finding.check_name,
            namespace=finding.namespace or None,
            confirmed=checked.is_confirmed,
            doubt=checked.doubt or None,
        )
