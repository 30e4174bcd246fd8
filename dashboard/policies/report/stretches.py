"""A period is cut into stretches. Each is compliant, not compliant, or unknown for one reason."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

FOREVER = 2**62


class Standing(IntEnum):
    """Where several of these hold at once, the first one wins.

    So a violation that was reported outranks the doubts below it, and compliance outranks none.
    """

    RETENTION = 0
    UNREAD = 1
    UNAVAILABLE = 2
    NONCOMPLIANT = 3
    OVERFLOW = 4
    AFTER_FILES = 5
    BETWEEN_FILES = 6
    NOT_REGISTERED = 7
    DOWNTIME = 8
    REWRITTEN = 9
    AVAILABILITY_UNKNOWN = 10
    PENDING = 11
    NO_VERDICT = 12
    COMPLIANT = 13
    # A template that didn't exist takes nothing from the others of its policy.
    DELETED = 14
    NOT_YET = 15


# Every other standing is unknown time, for this reason.
REASONS = {
    Standing.RETENTION: "The cluster's retention doesn't reach back this far.",
    Standing.UNREAD: "The cluster's policies haven't been read since the start of this gap.",
    Standing.UNAVAILABLE: "The managed cluster was unavailable to its hub.",
    Standing.OVERFLOW: "The cluster had dropped this part of the history before it was read.",
    Standing.AFTER_FILES: "This is after the capture of the last file that holds the policy.",
    Standing.BETWEEN_FILES: "This kind keeps no history, so a file shows only its own moment.",
    Standing.NOT_REGISTERED: "This kind keeps no history, and the cluster wasn't yet registered.",
    Standing.DOWNTIME: "The cluster wasn't polled: polls failed, or none ran.",
    Standing.REWRITTEN: "The cluster was rebuilt, or its etcd was restored.",
    Standing.AVAILABILITY_UNKNOWN: "It isn't known whether the cluster was connected to its hub.",
    Standing.PENDING: "The policy was Pending, so it wasn't evaluated.",
    Standing.NO_VERDICT: "The policy reported no verdict.",
    Standing.DELETED: "The policy had been deleted, or was no longer read.",
    Standing.NOT_YET: "The policy had reported no state yet.",
}

# This is a start, an end and a standing. Times are microseconds, as a fleet has millions.
Stretch = tuple[int, int, Standing]


def flatten(
    layers: Iterable[Stretch], since: int, until: int, order: Sequence[Standing] = ()
) -> list[Stretch]:
    """Return stretches that cover the period exactly once, from layers that may overlap.

    Of the layers at any moment, the first in `order` wins, or by default the first in `Standing`.
    Where there is none, it is `NOT_YET`.
    """
    edges = [(until, 0, Standing.NOT_YET)]
    for start, end, standing in layers:
        if (start := max(start, since)) < (end := min(end, until)):
            edges += (start, 1, standing), (end, -1, standing)
    edges.sort()
    found: list[Stretch] = []
    rank = order.index if order else None
    depths, reached = {Standing.NOT_YET: 1}, since
    for time, step, standing in edges:
        if time > reached:
            winner = min(depths, key=rank)
            start = found.pop()[0] if found and found[-1][2] is winner else reached
            found.append((start, time, winner))
            reached = time
        if depth := depths.pop(standing, 0) + step:
            depths[standing] = depth
    return found
