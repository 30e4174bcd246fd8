"""A summary is a subject's one-line answer for a cluster, as the fleet page shows it."""

from dataclasses import dataclass, replace
from enum import IntEnum

from collectors.clusters.models import State
from collectors.clusters.trust import Trust


class Tone(IntEnum):
    """How good an answer is, from best to worst. Its text is the stylesheet's class."""

    NONE = 0  # The subject doesn't apply to the cluster.
    OK = 1
    UNKNOWN = 2  # Evidence is missing.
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
    weight: int = 0  # Among clusters with the same tone, the heaviest is listed first.

    def given(self, trust: Trust) -> "Summary":
        """Return what may be said on that evidence: doubt voids good news, and qualifies bad."""
        if trust.is_complete or self.tone == Tone.UNKNOWN:
            return self
        if self.tone < Tone.UNKNOWN:
            return Summary(Tone.UNKNOWN, "Unknown", self.url, trust.brief)
        return replace(self, detail=" · ".join(filter(None, [self.detail, trust.brief])))
