"""This module works out which object owns which, from the controllers' events or else from names.

A controller's event can be missing, as reporters combine and drop events and clusters forget them.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from collectors.events.patterns import GENERATED

_POD = ("Pod", r"(?:Created|Deleted) pod: (\S+)")
# For each kind of owner, this has the kind that it makes, and how its events name one.
_MESSAGES = {
    "Deployment": ("ReplicaSet", r"Scaled (?:up|down) replica set (\S+)"),
    "DeploymentConfig": ("ReplicationController", r'Created new replication controller "(\S+)"'),
    "CronJob": ("Job", r"(?:Created job|Deleted job|Saw completed job:) ([^\s,]+)"),
    "StatefulSet": ("Pod", r"(?i:create|delete) Pod (\S+) in StatefulSet \S+ successful"),
    **dict.fromkeys(("ReplicaSet", "ReplicationController", "DaemonSet", "Job"), _POD),
}
OWNER_KINDS = list(_MESSAGES)

# A pod template's hash never starts with 1, 2 or 3, and the time in a Job's name always does.
_HASH, _TIME = f"-(?![1-3]){GENERATED}{{6,10}}", r"-[1-3]\d{7,9}"
_SUFFIX = f"-{GENERATED}{{5}}"
# For each kind of owner, this has what the names of its descendants add to its own.
_ENDINGS = {
    "Deployment": {"ReplicaSet": _HASH, "Pod": _HASH + _SUFFIX},
    "DeploymentConfig": {"ReplicationController": r"-\d+", "Pod": rf"-\d+({_SUFFIX}|-deploy)"},
    "CronJob": {"Job": _TIME, "Pod": _TIME + _SUFFIX},
    "StatefulSet": {"Pod": r"-\d+"},
    "ReplicaSet": {"Pod": _SUFFIX},
    "ReplicationController": {"Pod": f"{_SUFFIX}|-deploy"},
    "DaemonSet": {"Pod": _SUFFIX},
    "Job": {"Pod": rf"(-\d{{1,5}})?{_SUFFIX}"},
}
# A generated name is cut to this length, and then gets its five random characters.
MAX_STEM = 58
_CUT_ENDINGS = {
    "Deployment": f"((?![1-3]){GENERATED}{{0,10}}){GENERATED}{{5}}",
    "CronJob": rf"([1-3]\d{{0,9}})?{GENERATED}{{5}}",
    **dict.fromkeys(("ReplicaSet", "ReplicationController", "DaemonSet", "Job"), GENERATED * 5),
}


class Ref(NamedTuple):
    kind: str
    name: str


class Relative(NamedTuple):
    """This is an owner or a descendant. `by_name` means that no event confirms it."""

    ref: Ref
    by_name: bool


class Ownership:
    """This holds what some events of one namespace say about owners. A later event wins."""

    def __init__(self, events: Iterable[tuple[str, str, str]]) -> None:
        """Take each event's kind, object and message, oldest first."""
        self.known: set[Ref] = set()
        self.owners: dict[Ref, Ref] = {}
        for kind, name, message in events:
            self.known.add(Ref(kind, name))
            if kind in _MESSAGES and (named := re.search(_MESSAGES[kind][1], message)):
                self.owners[Ref(_MESSAGES[kind][0], named[1])] = Ref(kind, name)
        self.known.update(self.owners)

    def ancestors(self, child: Ref) -> Iterator[Relative]:
        """Yield an object's owner, that owner's owner, and so on."""
        while owner := self.owners.get(child) or self._likely_owner(child):
            yield Relative(owner, by_name=child not in self.owners)
            child = owner

    def descendants(self, root: Ref) -> Iterator[Relative]:
        for ref in self.known:
            top = ref
            while top != root and top in self.owners:
                top = self.owners[top]
            if top == root != ref:
                yield Relative(ref, by_name=False)
            elif top != root and name_fits(root, top):
                yield Relative(ref, by_name=True)

    def _likely_owner(self, child: Ref) -> Ref | None:
        """Prefer an object that has events. Only two kinds can be told from a name alone."""
        if fitting := [ref for ref in self.known if name_fits(ref, child)]:
            nearest = max(fitting, key=lambda ref: (len(ref.name), ref))
            rivals = [ref for ref in fitting if ref.kind == nearest.kind and ref != nearest]
            if not rivals:
                return nearest
        unseen = (Ref(kind, it) for it in stems(child.name) for kind in ("Deployment", "CronJob"))
        return next((ref for ref in unseen if name_fits(ref, child)), None)


def stems(name: str) -> list[str]:
    """Return the names that an owner of this name may have: its parts up to each dash."""
    return [name[: dash.start()] for dash in re.finditer("-", name)]


def name_fits(owner: Ref, child: Ref) -> bool:
    if (ending := _ENDINGS.get(owner.kind, {}).get(child.kind)) is None:
        return False
    if child.name.startswith(owner.name) and re.fullmatch(ending, child.name[len(owner.name) :]):
        return True
    stem = f"{owner.name}-"[:MAX_STEM]
    is_cut = child.kind == "Pod" and len(child.name) == MAX_STEM + 5 and owner.kind in _CUT_ENDINGS
    return (
        is_cut
        and child.name.startswith(stem)
        and re.fullmatch(_CUT_ENDINGS[owner.kind], child.name[len(stem) :]) is not None
    )
