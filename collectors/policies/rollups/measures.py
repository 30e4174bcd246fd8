"""This module defines what the rollups count, and the buckets of time that they count it in.

A live cluster's buckets are numbered from 1970, and a snapshot's from its capture. So snapshots
that were captured years apart share the buckets of "the last 24 hours".
"""

from datetime import timedelta
from enum import StrEnum

BUCKET_MICROS = 15 * 60 * 10**6
BUCKETS_A_DAY = 96
# Facts about the present go in this bucket, which every range includes.
PRESENT = 2**31
# Nothing older than this is read from the rollups.
LONGEST_RANGE = timedelta(days=30)


class Measure(StrEnum):
    """A measure's name is followed by a space and its subject, if it has one."""

    EVENTS = "events"
    NOISE = "noise"
    # Its subject is the three numbers of a `Meaning`.
    MEANING = "meaning"
    # This counts the ends of the spans in which events may have been lost.
    OVERFLOW = "overflow"
    # Its subject is a state. The end of an interval counts 1, and its start -1.
    INTERVAL = "interval"
    # This counts the replicas that still exist, by the worst state of their templates.
    REPLICAS = "replicas"
    # These two count by severity the templates that still exist, and those that are gone.
    SEVERITY = "severity"
    FORMER_SEVERITY = "former"
    STANDARD = "standard"
    RECREATED = "recreated"

    def of(self, *subject: object) -> str:
        return " ".join([self, *map(str, subject)])
