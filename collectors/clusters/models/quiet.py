"""A quiet poll is one that found nothing new. It is noted on the visit's row, not the source's.

A note holds from when it is made until the source's own row is next written, which drops it.
"""

from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from collectors.fields import from_micros, to_micros


class QuietPoll(NamedTuple):
    started_micros: int
    seconds: float
    # This is the head revision that its watches caught up to, if it had any.
    head: str

    @classmethod
    def of(cls, started: datetime, seconds: float, head: str) -> "QuietPoll":
        return cls(to_micros(started), seconds, head)

    @property
    def started(self) -> datetime:
        return from_micros(self.started_micros)

    def carry_forward(self, cursor: dict[str, Any], last_read: datetime | None) -> dict[str, Any]:
        """Return the cursor as this poll left it. It read again what was read at `last_read`."""
        before, after = msgspec.to_builtins([last_read, self.started])
        moved = {"read_at": after, "last_head": self.head}
        return {
            key: {**it, **moved} if isinstance(it, dict) and it.get("read_at", "") == before else it
            for key, it in cursor.items()
        }


def quiet_poll_in(notes: dict[str, Any] | None, source: str) -> QuietPoll | None:
    return QuietPoll(*notes[source]) if notes and source in notes else None
