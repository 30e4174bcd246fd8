"""The removals pages get these filters and tags with `{% load removals %}`."""

from django import template
from django.utils.http import urlencode

from collectors.formats.formatting import duration
from collectors.removals.readiness.callers import Standing
from collectors.removals.readiness.rules import Verdict
from collectors.removals.readiness.upgrade import Upgrade
from collectors.subjects.summary import Tone
from dashboard.removals.hours import by_hour

register = template.Library()
register.filter("by_hour", by_hour)
register.filter("in_words", duration)
register.filter("release", Upgrade.name)

_TONES: dict[str, Tone] = {
    Verdict.BLOCKED: Tone.BAD,
    Verdict.READY: Tone.OK,
    Standing.BLOCKS: Tone.BAD,
    Standing.UNKNOWN: Tone.UNKNOWN,  # The verdict is the same word.
    Standing.WAIVED: Tone.WARN,
    Standing.QUIET: Tone.OK,
    Standing.HARMLESS: Tone.NONE,
    "past": Tone.NONE,
}


@register.filter
def standing_tone(word: str) -> str:
    """Return the stylesheet's class for a caller's standing, a verdict or an outcome."""
    return str(_TONES[word.lower()])


@register.simple_tag
def with_params(query: str, more: dict[str, str] | None = None, **named: object) -> str:
    """Add parameters to a query string, which is either empty or starts with a question mark."""
    added = urlencode({**(more or {}), **{name: str(it) for name, it in named.items()}})
    return f"{query}&{added}" if query else f"?{added}"
