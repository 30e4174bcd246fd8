"""A `Check` is one line of the checklist: a pure function, and the objects that it needs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

from collectors.objects.kinds import Kind
from collectors.upgrades.facts import Facts
from collectors.upgrades.obstacles import Obstacle
from collectors.upgrades.route import Route


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    find: Callable[[Facts, Route], Iterable[Obstacle]]
    # This says what the check saw, for when it found nothing.
    evidence: Callable[[Facts, Route], str]
    _: KW_ONLY
    # It can't pass unless these were read, and their sources are trusted.
    needs: Sequence[Kind] = ()
    # This says whether other objects make up for those, where they weren't read.
    has_enough: Callable[[Facts], bool] = lambda facts: False
    # It is unknown without the cluster's own version.
    needs_version: bool = False
    only_openshift: bool = False
    only_minor_hops: bool = False
    # This returns why else it doesn't apply, or "".
    exemption: Callable[[Facts, Route], str] = lambda facts, route: ""
