"""This module compares two messages clause by clause."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

from collectors.policies.messages.clauses import SLOT, Clause
from collectors.policies.messages.meaning import clauses_of, conflict_of, masked_wording


class Difference(NamedTuple):
    """`change` is same, moved, added, removed, or the name of one of the `_PAIRINGS`."""

    change: str
    before: Clause | None
    after: Clause | None

    @property
    def items_added(self) -> list[str]:
        return sorted(_items(self.after) - _items(self.before)) if self.before else []

    @property
    def items_removed(self) -> list[str]:
        return sorted(_items(self.before) - _items(self.after)) if self.after else []


# Clauses are paired by the first of these on which they agree.
_PAIRINGS: list[tuple[str, Callable[[Clause], str]]] = [
    ("same", lambda clause: clause.text),
    ("reordered", lambda clause: clause.wording),
    ("volatile", masked_wording),
    ("edited", lambda clause: clause.filled(clause.rule or clause.frame)),
    ("equivalent", conflict_of),
    ("edited", lambda clause: SLOT if clause.rule else clause.frame),
]


def compare(before: str, after: str) -> list[Difference]:
    """Return the removed clauses, and then those of the later message in its order."""
    old, new = dict(enumerate(clauses_of(before))), clauses_of(after)
    differences = [Difference("added", None, clause) for clause in new]
    came_from: dict[int, int] = {}
    for change, key in _PAIRINGS:
        waiting: defaultdict[str, deque[int]] = defaultdict(deque)
        for place, clause in old.items():
            waiting[key(clause)].append(place)
        for index, clause in enumerate(new):
            if index not in came_from and (places := waiting[key(clause)]):
                came_from[index] = places.popleft()
                differences[index] = Difference(change, old.pop(came_from[index]), clause)
    same = [index for index, each in enumerate(differences) if each.change == "same"]
    stayed = _longest_increasing([came_from[index] for index in same])
    for index in same:
        if came_from[index] not in stayed:
            differences[index] = differences[index]._replace(change="moved")
    return [Difference("removed", clause, None) for clause in old.values()] + differences


def added_and_removed(before: str, after: str) -> tuple[list[str], list[str]]:
    """Return what was added and removed: list items if only they changed, or else clauses."""
    added, removed = [], []
    for each in compare(before, after):
        if each.items_added or each.items_removed:
            added += each.items_added
            removed += each.items_removed
        elif each.change in ("added", "removed", "edited"):
            added += [each.after.text] if each.after else []
            removed += [each.before.text] if each.before else []
    return list(dict.fromkeys(added)), list(dict.fromkeys(removed))


def _longest_increasing(places: list[int]) -> set[int]:
    """Return the longest increasing subsequence, which is the clauses that didn't move.

    difflib would take quadratic time.
    """
    tails: list[int] = []
    follows: dict[int, int | None] = {}
    for place in places:
        length = bisect_left(tails, place)
        follows[place] = tails[length - 1] if length else None
        tails[length : length + 1] = [place]
    kept, last = set(), tails[-1] if tails else None
    while last is not None:
        kept.add(last)
        last = follows[last]
    return kept


def _items(clause: Clause | None) -> set[str]:
    return {item for items in clause.lists for item in items} if clause else set()
