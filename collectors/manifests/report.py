"""A check returns a report: its findings on some manifests, and what it could not check."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import msgspec

from collectors.subjects.judgement import Severity

# The API, the CSV and `lint --json` give these keys of a finding, and add where it was found.
ITEM_KEYS = "object", "field", "rule", "severity", "effect", "message", "owner"


class Effect(StrEnum):
    """An effect says what happens if the manifest is applied as it stands. The worst is first."""

    BREAKS_NODE = "breaks-node"
    REFUSED = "refused"
    REMOVED = "removed"
    IGNORED = "ignored"
    RISKY = "risky"

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self in (Effect.IGNORED, Effect.RISKY) else Severity.ERROR

    @property
    def rank(self) -> int:
        return list(Effect).index(self)


@dataclass(frozen=True, order=True)
class ManifestFinding:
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
    # A template fills in the field, so this says nothing of the value that will be applied.
    is_templated: bool = False

    @property
    def severity(self) -> Severity:
        return self.effect.severity

    @property
    def advice(self) -> str:
        return f"{self.fix} It is generated, so edit {self.owner}." if self.owner else self.fix

    def as_not_checked(self, rule: str, reason: str) -> "NotChecked":
        return NotChecked(self.file, self.object, rule, reason, self.line)

    def as_item(self) -> dict[str, Any]:
        """Return the public item. Its message ends with the advice, as it has no key for that."""
        item = {key: getattr(self, key) for key in ITEM_KEYS}
        return item | {"message": f"{self.message} {self.advice}"}


@dataclass(frozen=True)
class NotChecked:
    """A check that lacked its evidence is reported, so that silence isn't taken for a pass."""

    file: str
    object: str
    rule: str
    reason: str
    line: int | None = None


class Report(msgspec.Struct):
    findings: list[ManifestFinding] = []
    not_checked: list[NotChecked] = []

    def extend(self, other: "Report") -> None:
        self.findings += other.findings
        self.not_checked += other.not_checked

    def distinct(self) -> "Report":
        return Report(list(dict.fromkeys(self.findings)), list(dict.fromkeys(self.not_checked)))

    def has(self, effect: Effect) -> bool:
        return any(finding.effect is effect for finding in self.findings)

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)
