"""This decides whether a cluster can upgrade to a target: the worst of the rules' reasons wins."""

from dataclasses import dataclass
from enum import IntEnum

from collectors.formats.formatting import counted
from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.readiness.rules import Reason, Verdict, reasons_for
from collectors.removals.readiness.upgrade import Upgrade
from collectors.removals.target import Target


class Outcome(IntEnum):
    """The verdict as lists sort and count it, with two cases that they show apart."""

    BLOCKED = 0
    UNKNOWN = 1
    WAIVED = 2  # The cluster is ready, but only because of a waiver.
    READY = 3
    PAST = 4  # The cluster runs a later release than the target.


@dataclass(frozen=True)
class Readiness(Upgrade):
    reasons: list[Reason]

    @property
    def verdict(self) -> Verdict:
        return self.reasons[0].verdict

    @property
    def outcome(self) -> Outcome:
        if self.is_past:
            return Outcome.PAST
        if self.verdict is Verdict.READY and self.waived:
            return Outcome.WAIVED
        return Outcome[self.verdict.name]

    @property
    def blocking(self) -> list[ApiUse]:
        return [use for use in self.in_use if use.blocking]

    @property
    def headline(self) -> str:
        """Return the answer in a few words of lower case, such as "blocked for 1.26"."""
        if self.is_past:
            return f"already past {self.target_name}"
        target = f" for {self.target_name}" if self.target else ""
        return f"{self.verdict}{target}{self.qualifier}"

    @property
    def qualifier(self) -> str:
        """Return the words that must follow the verdict if it rests on waivers."""
        if self.outcome is not Outcome.WAIVED:
            return ""
        return f" with {counted(len({caller.user for caller in self.waived}), 'waived caller')}"

    @property
    def explanation(self) -> list[str]:
        """Return the reasons as sentences, and then the caveats."""
        return [*map(str, self.reasons), *(doubt.text for doubt in self.caveats)]


def assess(evidence: Evidence, target: Target | None = None) -> Readiness:
    upgrade = Upgrade.to(target, evidence)
    return Readiness(**vars(upgrade), reasons=reasons_for(upgrade))
