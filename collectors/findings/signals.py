"""This signal tells notifications what a judgement changed."""

from dataclasses import dataclass

from django.dispatch import Signal

from collectors.findings.models import Assessment, Finding


@dataclass(frozen=True, eq=False)
class FindingChanges:
    """These are the findings of one cluster and subject that one judgement changed."""

    # This still has the `rules` and the `unread_sources` of the judgement before.
    assessment: Assessment
    opened: list[Finding]
    worsened: list[Finding]
    closed: list[Finding]


# It is sent inside the transaction that stores the judgement, and its sender is a `FindingChanges`.
findings_changed = Signal()
