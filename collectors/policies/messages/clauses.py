"""A clause is one statement in a message."""

import re
from typing import NamedTuple

# This marks a list's place in a frame. Decoding replaces NUL, so no message holds one.
SLOT = "\0"
_BETWEEN_ITEMS = re.compile(r", | and | or ")


class Clause(NamedTuple):
    """`frame` is `text` with its unordered lists taken out; `lists` holds their items."""

    text: str
    frame: str
    lists: tuple[tuple[str, ...], ...] = ()
    # A pinned clause isn't known to be movable, so its position is part of the meaning.
    pinned: bool = False
    # If OLM says that the listed bundles exclude each other, this is the rule that it cites.
    rule: str = ""

    @property
    def wording(self) -> str:
        """Return a text that is the same for every order of the lists' items."""
        return self.filled(self.frame)

    def filled(self, frame: str) -> str:
        if not self.lists:
            return frame
        return SLOT.join([frame, *(", ".join(sorted(items)) for items in self.lists)])

    @property
    def pieces(self) -> list[tuple[str, tuple[str, ...]]]:
        """Return each run of words with the list that follows it, for display."""
        if self.rule:
            return [(f"all of these{self.frame.removeprefix(SLOT)}:", self.lists[0])]
        return list(zip(self.frame.split(SLOT), [*self.lists, ()], strict=False))


def plain(text: str, pinned: bool = False) -> Clause:
    return Clause(text, text, pinned=pinned)


def matched(match: re.Match[str], lead: str = "") -> Clause:
    """Make a clause from a match. Its groups `items` and `places` are unordered lists."""
    groups = match.groupdict()
    frame, lists, position = lead, [], match.start()
    for name in ("items", "places"):
        if groups.get(name):
            frame += match.string[position : match.start(name)] + SLOT
            lists.append(tuple(_BETWEEN_ITEMS.split(match[name])))
            position = match.end(name)
    frame += match.string[position : match.end()]
    return Clause(lead + match[0], frame, tuple(lists), rule=groups.get("rule") or "")
