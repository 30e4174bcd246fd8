"""This deletes rows in small batches, so that no transaction holds up the polls."""

from typing import Any

from django.db import models

BATCH = 500


def delete_batch(rows: models.QuerySet[Any]) -> int:
    """Delete the first few of these rows, and say how many. Most pruners are one call of this."""
    batch = list(rows.values_list("pk", flat=True)[:BATCH])
    rows.model._base_manager.filter(pk__in=batch).delete()
    return len(batch)
