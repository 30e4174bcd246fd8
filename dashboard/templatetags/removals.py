"""Filters for the removals pages: `{% load removals %}`."""

from django import template

from collectors.formats.formatting import duration
from collectors.removals.judge import TONES, summary_of
from collectors.removals.readiness.evidence import Evidence
from dashboard.removals.details import by_hour

register = template.Library()
register.filter("by_hour", by_hour)
register.filter("in_words", duration)
register.filter("release", Evidence.name)
register.filter("summary", summary_of)


@register.filter
def standing_tone(standing: str) -> str:
    """For a caller's standing, or a verdict."""
    return str(TONES[standing])
