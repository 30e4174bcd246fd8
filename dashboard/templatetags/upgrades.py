"""The checklist's pages get these filters and tags with `{% load upgrades %}`."""

from collections.abc import Sequence
from html import escape

from django import template
from django.utils.safestring import mark_safe

from collectors.subjects.summary import Tone
from collectors.upgrades.checks import CHECKS
from collectors.upgrades.obstacles import Result
from dashboard.upgrades.report import route_in_words

register = template.Library()
register.filter("in_words", route_in_words)

_LOOKS = {
    Result.BLOCK: (Tone.BAD, "blocks"),
    Result.UNKNOWN: (Tone.UNKNOWN, "not known"),
    Result.WARN: (Tone.WARN, "warns"),
    Result.WAIVED: ("waived", "waived"),
    Result.PASS: (Tone.OK, "passed"),
    Result.NOT_APPLICABLE: (Tone.NONE, "doesn't apply"),
}


@register.filter
def result_tone(result: Result) -> str:
    return str(_LOOKS[result][0])


@register.simple_tag
def result_cells(results: Sequence[Result], url: str) -> str:
    """Draw a cell for each check. A page has hundreds, and a template's loop is slower."""
    if not results:
        return mark_safe(f'<td class="result" colspan="{len(CHECKS)}"></td>')
    cells = []
    for check, result in zip(CHECKS, results, strict=True):
        tone, word = _LOOKS[result]
        cells.append(
            f'<td class="result {tone}"><a class="state" href="{escape(url)}#{check.name}" '
            f'title="{check.title}: {word}"></a></td>'
        )
    return mark_safe("".join(cells))
