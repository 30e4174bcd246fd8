"""This reads the versions that a listed kind's objects went through between two lists.

The watch ends at a version that the list has shown, so it never waits as a `Follower`'s does.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from collectors.api.cursor import has_reached, is_before, version_of
from collectors.api.errors import Expired, PollError
from collectors.api.follow import Change
from collectors.api.polling import Poll
from collectors.api.resources import Resource
from collectors.formats.decoding import Object, text_at

# Past this many versions, the rest count as missed.
MOST_VERSIONS = 2000


def versions_since(
    poll: Poll, resource: Resource, version: str, listed: Sequence[Object]
) -> list[Change]:
    """Return the versions after that one, in order, and then the listed ones.

    Some or all are left out if the role may not watch, or the server has forgotten them.
    """
    watched = _watched(poll, resource, version, listed)
    reached = version_of(watched[-1].object) if watched else version
    return watched + [
        Change("MODIFIED" if has_reached(reached, version_of(item)) else "ADDED", item)
        for item in listed
    ]


def _watched(
    poll: Poll, resource: Resource, version: str, listed: Sequence[Object]
) -> list[Change]:
    newer = [it for it in map(version_of, listed) if is_before(version, it)]
    if not newer:
        return []
    goal, changes = max(newer, key=int), list[Change]()
    with suppress(PollError):
        try:
            changes.extend(islice(_watch(poll, resource, version, goal), MOST_VERSIONS))
        except Expired as error:
            # A server that restarted holds only later versions, which may still be all of them.
            if not changes and is_before(version, error.oldest_version):
                later = _watch(poll, resource, error.oldest_version, goal)
                changes.extend(islice(_after_a_break(later), MOST_VERSIONS))
    return changes


def _watch(poll: Poll, resource: Resource, version: str, goal: str) -> Iterator[Change]:
    for line in () if has_reached(version, goal) else poll.client.watch(resource, "", version):
        reached = version_of(line["object"])
        if line.get("type") != "BOOKMARK" and not is_before(goal, reached):
            yield Change(line.get("type", "MODIFIED"), line["object"])
        if has_reached(reached, goal):
            return


def _after_a_break(changes: Iterable[Change]) -> Iterator[Change]:
    """Each object's first version is marked as one whose predecessor may have been missed."""
    seen = set()
    for change in changes:
        name = text_at(change.object, "metadata", "name")
        is_first = change.type == "MODIFIED" and name not in seen
        yield Change("ADDED", change.object) if is_first else change
        seen.add(name)
