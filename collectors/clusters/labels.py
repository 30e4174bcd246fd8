"""This filters clusters by their labels, in the database, and tells which are worth showing."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.lookups import In, IsNull

_SET_BY_ACM = ("name=", "clusterID=", "openshiftVersion", "vendor=", "cloud=")


class LabelValue(models.Func):
    """The value of one label. Django's JSON lookups take a key or a value like `1` for a number."""

    template = "(%(expressions)s)"
    arg_joiner = " ->> "
    output_field = models.TextField()

    @classmethod
    def of(cls, key: str) -> "LabelValue":
        return cls("labels", models.Value(key))

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "(SELECT value FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE key = ")


def having_labels(labels: Iterable[str]) -> Q:
    """Values of one key mean OR, and different keys mean AND.

    A bare key matches any value, and `!key` matches the clusters that lack the label.
    """
    by_key: defaultdict[str, Q] = defaultdict(Q)
    for label in labels:
        key, has_value, value = label.partition("=")
        is_lacked = key.startswith("!") and not has_value
        stored = LabelValue.of(key := key[1:] if is_lacked else key)
        by_key[key] |= Q(In(stored, [value]) if has_value else IsNull(stored, is_lacked))
    return Q(*by_key.values())


def is_from_a_controller(label: str) -> bool:
    """Say whether `key=value` is one of those that a hub sets itself, and so of less interest."""
    return "/" in label or label.startswith(_SET_BY_ACM)
