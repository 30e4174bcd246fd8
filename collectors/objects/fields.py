"""Subjects declare the fields that they need here, and an object is cut down to just those.

Fields are given as a mapping in the shape of the object. `True` keeps a value whole, and a
mapping keeps those of its keys, in each item of a list too. Never ask for `env`, for a
container's arguments or for all annotations, as any of them can hold a secret.

An object that is already stored gains a newly needed field only when it is next read. So a
release that needs more of a kind that is watched, or has a history, must also clear that source's
cursor in a migration.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from collectors.formats.decoding import Object
from collectors.objects.kinds import Kind

_IDENTITY: Object = {"apiVersion": True, "kind": True, "metadata": {"name": True}}

_needed: dict[Kind, Object] = {}
_filters: defaultdict[Kind, list[Callable[[Object], object]]] = defaultdict(list)


def need(kind: Kind, fields: Object, only: Callable[[Object], object] = lambda item: True) -> None:
    """Add these fields to those that are stored. Call it from the subject's `apps.py`.

    A poll's list keeps an object if some subject's `only` is true of it. Files keep every object,
    so that a later reading always replaces an earlier one.
    """
    _filters[kind].append(only)
    identity = _union(_IDENTITY, {"metadata": {"namespace": True}} if kind.namespaced else {})
    _needed[kind] = _union(_needed.get(kind, identity), fields)


def is_needed(kind: Kind, item: Object) -> bool:
    return any(only(item) for only in _filters[kind])


def cut_down(kind: Kind, item: Object) -> Object:
    return kind.hide_secrets(_keep(item, _needed[kind]))


def _union(one: Any, other: Any) -> Any:
    if one is True or other is True:
        return True
    return {key: _union(one.get(key, {}), other.get(key, {})) for key in one | other}


def _keep(value: Any, fields: Any) -> Any:
    if fields is True:
        return value
    if isinstance(value, list):
        return [_keep(item, fields) for item in value if isinstance(item, dict)]
    if isinstance(value, dict):
        return {key: _keep(value[key], fields[key]) for key in fields if key in value}
    return None
