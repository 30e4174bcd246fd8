"""These models hold the compliance history, and the rollups that are derived from it."""

from collectors.policies.models.coverage import Downtime, Pruning
from collectors.policies.models.history import (
    UNCHANGED,
    Availability,
    Checkpoint,
    ComplianceEvent,
    Episode,
    Message,
    Span,
)
from collectors.policies.models.rollups import Contribution, Membership, Rollup, StateInterval
from collectors.policies.models.templates import Holder, Template
from collectors.policies.models.versions import ManagedVersion

__all__ = [
    "UNCHANGED",
    "Availability",
    "Checkpoint",
    "ComplianceEvent",
    "Contribution",
    "Downtime",
    "Episode",
    "Holder",
    "ManagedVersion",
    "Membership",
    "Message",
    "Pruning",
    "Rollup",
    "Span",
    "StateInterval",
    "Template",
]
