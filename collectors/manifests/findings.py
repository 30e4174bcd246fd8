"""What a check says about a manifest."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

# What the API, the CSV and `lint --json` say of a finding. Each adds where it was found.
ITEM_KEYS = "object", "field", "rule", "severity", "effect", "message", "owner"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Effect(StrEnum):
    """What happens if the manifest is applied as it stands. Worst first."""

    BREAKS_NODE = "breaks-node"
    REFUSED = "refused"
    REMOVED = "removed"
    IGNORED = "ignored"
    RISKY = "risky"

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self in (Effect.IGNORED, Effect.RISKY) else Severity.ERROR


@dataclass(frozen=True, order=True)
class Finding:
    """`message` says what is wrong, and `fix` what to write instead.

    `field` is the dotted path from the document's root, as typed. `owner` is what generated the
    object, such as `PerformanceProfile/edge`: that is the thing to edit.
    """

    file: str
    line: int | None
    object: str
    field: str
    rule: str
    effect: Effect
    message: str
    fix: str
    owner: str | None = None

    @property
    def severity(self) -> Severity:
        return self.effect.severity

    @property
    def advice(self) -> str:
        return f"{self.fix} It is generated, so edit {self.owner}." if self.owner else self.fix

    def as_item(self) -> dict[str, Any]:
        """With the advice in its message, so that whatever shows only that still tells it."""
        item = {key: getattr(self, key) for key in ITEM_KEYS}
        return item | {"message": f"{self.message} {self.advice}"}


@dataclass(frozen=True)
class NotChecked:
    """Something that couldn't be judged, so that silence isn't taken for a pass."""

    file: str
    object: str
    rule: str
    reason: str


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)

    def extend(self, other: "Report") -> None:
        self.findings += other.findings
        self.not_checked += other.not_checked

    def distinct(self) -> "Report":
        return Report(list(dict.fromkeys(self.findings)), list(dict.fromkeys(self.not_checked)))

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)
