"""These functions validate a rule's filters, for both the admin and the fleet file."""

import re

from collectors.clusters.names import stored_name
from collectors.clusters.typed_values import label_from
from collectors.subjects.registry import subjects_with_findings

MOST_VALUES = 200


def subject_name(word: str) -> str:
    if word not in subjects_with_findings():
        raise ValueError(f"Give one of: {', '.join(subjects_with_findings())}.")
    return word


def check_name(word: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,100}", word, re.ASCII):
        raise ValueError(f"“{word[:100]}” isn't a check's name, such as disruption-budgets.")
    return word


def cluster_name(word: str) -> str:
    """The cluster needn't exist yet, as a hub may discover it later."""
    if not re.fullmatch(r"[\w.-]{1,253}", word, re.ASCII):
        raise ValueError(f"“{word[:100]}” isn't a cluster's name.")
    return stored_name(word)


def label(word: str) -> str:
    """A bare key matches any value."""
    label_from(word if "=" in word else f"{word}=")
    return word
