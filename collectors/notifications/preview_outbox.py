"""A preview writes to this outbox, which applies the hourly cap and sends nothing."""

from collections import deque
from collections.abc import Callable
from datetime import datetime

from collectors.notifications.models import Rule
from collectors.notifications.outbox import HOUR, capped_until, with_cap_notes
from collectors.notifications.text import Draft

SHOWN = 20


class PreviewOutbox:
    """This outbox counts every message, but formats only the latest few."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.times: list[datetime] = []
        # This is true if there was too much history to replay, and only the latest was.
        self.is_cut_short = False
        self._latest: deque[tuple[datetime, Callable[[], Draft]]] = deque(maxlen=SHOWN)

    def first_room(self, time: datetime) -> datetime:
        """Return this time, or the later one at which the cap allows a message."""
        return max(time, capped_until(self.rule, self.times) or time)

    def write(self, make_draft: Callable[[], Draft], ready_at: datetime, time: datetime) -> None:
        self.times.append(time)
        recent = [it for it in self.times[-self.rule.hourly_cap :] if it > time - HOUR]
        held_since = ready_at if time > ready_at else None
        self._latest.append(
            (time, lambda: with_cap_notes(self.rule, make_draft(), held_since, recent))
        )

    @property
    def latest(self) -> list[tuple[datetime, Draft]]:
        return [(time, make_draft()) for time, make_draft in reversed(self._latest)]
