"""This puts a verdict in one line, for the fleet page and the cells of the removals table."""

from django.utils.text import capfirst

from collectors.formats.formatting import counted
from collectors.removals.readiness.verdict import Outcome, Readiness
from collectors.subjects.summary import Summary, Tone

# A waived verdict is still good news, which a doubt must be able to void. So it is no warning.
_TONES = {
    Outcome.BLOCKED: Tone.BAD,
    Outcome.UNKNOWN: Tone.UNKNOWN,
    Outcome.WAIVED: Tone.OK,
    Outcome.READY: Tone.OK,
    Outcome.PAST: Tone.NONE,
}


def summary_of(readiness: Readiness, url: str) -> Summary:
    blocking = len(readiness.blocking)
    detail = f"{counted(blocking, 'API')} in use" if blocking else readiness.reasons[0].brief
    tone = _TONES[readiness.outcome]
    if tone is Tone.OK and (caveats := readiness.caveats):
        detail += f" · {caveats[0].brief}"
    return Summary(tone, capfirst(readiness.headline), url, detail, weight=blocking)
