"""A subject's one-line answer for a cluster, for the fleet overview and the cluster's page."""

from dataclasses import dataclass
from enum import IntEnum

from collectors.clusters.models import State


class Tone(IntEnum):
    """From best to worst. Printed, it is the stylesheet's class."""

    NONE = 0  # doesn't apply here
    OK = 1
    UNKNOWN = 2  # evidence is missing
    WARN = 3
    BAD = 4

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def of(cls, state: State) -> "Tone":
        return _TONES.get(state, cls.BAD)


_TONES = {
    State.OK: Tone.OK,
    State.NOT_INSTALLED: Tone.NONE,
    State.PENDING: Tone.UNKNOWN,
    State.STALE: Tone.WARN,
}


@dataclass(frozen=True)
class Summary:
    tone: Tone
    text: str
    url: str = ""
    detail: str = ""
    weight: int = 0  # orders clusters with the same tone, heaviest first
