"""The removals app stores evidence, waivers, and rollups of its answers."""

from collectors.removals.models.evidence import (
    Callers,
    Deprecation,
    Fact,
    Process,
    Request,
    Traffic,
    Watched,
    Written,
)
from collectors.removals.models.rollups import (
    NEXT_RELEASE,
    CallerRollup,
    TargetRange,
    VerdictRollup,
    holding_for,
)
from collectors.removals.models.waiver import Waiver, in_force

__all__ = [
    "NEXT_RELEASE",
    "CallerRollup",
    "Callers",
    "Deprecation",
    "Fact",
    "Process",
    "Request",
    "TargetRange",
    "Traffic",
    "VerdictRollup",
    "Waiver",
    "Watched",
    "Written",
    "holding_for",
    "in_force",
]
