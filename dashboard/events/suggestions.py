"""This module suggests values while a filter is being typed."""

from collections import Counter

from dashboard.events.selection import Selection

MOST = 20
_RECENT = 5000


def suggest(selection: Selection, field: str, typed: str) -> list[str]:
    """Return the commonest recent values that contain the text, then any that start with it."""
    if field == "cluster":
        seen = Counter(cluster.name for cluster in selection.clusters)
    elif field == "label":
        seen = Counter(label for cluster in selection.clusters for label in cluster.label_list)
    else:
        values = selection.events().values_list(field, flat=True)
        seen = Counter(values.order_by("-last_seen", "-pk")[:_RECENT])
        if typed:
            starting = {f"{field}__gte": typed, f"{field}__lt": typed + "\U0010ffff"}
            seen.update(values.filter(**starting).order_by(field).distinct()[:MOST])
    matching = [value for value in seen if value and typed.casefold() in value.casefold()]
    return sorted(matching, key=lambda value: (-seen[value], value))[:MOST]
