"""These models hold the stored answers and the changes."""

from collectors.findings.models.assessments import GRACE, LONG_AGO, Assessment, Assessor, Finding
from collectors.findings.models.changes import MAX_MESSAGE, Change, ChangeTone, Lane

__all__ = [
    "GRACE",
    "LONG_AGO",
    "MAX_MESSAGE",
    "Assessment",
    "Assessor",
    "Change",
    "ChangeTone",
    "Finding",
    "Lane",
]
