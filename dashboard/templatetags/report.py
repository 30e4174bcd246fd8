"""The auditor's report loads these filters and tags with `{% load report %}`."""

from collections.abc import Sequence

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode

from collectors.fields import to_micros
from dashboard.policies.report.replicas import Replica, StatedGap, Times
from dashboard.policies.report.scope import Scope
from dashboard.policies.report.stretches import Standing, Stretch

register = template.Library()

WIDTH = 1000
_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))
_TONES = {Standing.COMPLIANT: "ok", Standing.NONCOMPLIANT: "bad"}


@register.filter
def time_spent(micros: int) -> str:
    """Give a length in its two largest units, such as 29 d 4 h."""
    seconds = micros // 1_000_000
    parts: list[str] = []
    for unit, size in _UNITS:
        count, seconds = divmod(seconds, size)
        if count or parts:
            parts.append(f"{count:,} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or ("under 1 s" if micros else "none")


@register.filter
def gap_length(gap: StatedGap) -> str:
    return time_spent(to_micros(gap.end) - to_micros(gap.start))


@register.filter
def share_of(micros: int, times: Times) -> str:
    """Give a percentage to one decimal place, without ever rounding it to 0% or 100%."""
    share = 100 * micros / times.total
    if 0 < micros < times.total and not 0.1 <= share <= 99.9:
        return "<0.1%" if share < 50 else ">99.9%"
    return f"{share:.1f}%".replace(".0%", "%")


@register.filter
def page_query(replica: Replica, scope: Scope) -> str:
    """Return the query string of the replica's own page, for the report's period."""
    place = {"cluster": replica.cluster.name, "managed_cluster": replica.place}
    period = {"since": scope.since.isoformat(), "until": scope.until.isoformat()}
    return urlencode({"policy": replica.policy, "origin": replica.origin, **place, **period})


@register.simple_tag
def shares_bar(times: Times) -> str:
    first, second = times.compliant, times.compliant + times.noncompliant
    parts = (0, first, Standing.COMPLIANT), (first, second, Standing.NONCOMPLIANT)
    return _band([*parts, (second, times.total, Standing.NOT_YET)], "Shares of the time")


@register.simple_tag
def period_band(stretches: Sequence[Stretch]) -> str:
    return _band(stretches, "State from the start of the period to its end")


def _band(stretches: Sequence[Stretch], label: str) -> str:
    """Violations are drawn last, and nothing is too brief to show."""
    first, scale = stretches[0][0], WIDTH / (stretches[-1][1] - stretches[0][0])
    marks: dict[str, dict[int, int]] = {"ok": {}, "unknown": {}, "bad": {}}
    for start, end, standing in stretches:
        if start < end:
            left = min(WIDTH - 2, round((start - first) * scale))
            marks[_TONES.get(standing, "unknown")][left] = max(2, round((end - start) * scale))
    paths = (
        (tone, "".join(f"M{left} 0h{width}v1H{left}z" for left, width in each.items()))
        for tone, each in marks.items()
    )
    return format_html(
        '<svg class="band" viewBox="0 0 {} 1" preserveAspectRatio="none" role="img" '
        'aria-label="{}">{}</svg>',
        *(WIDTH, label, format_html_join("", '<path class="{}" d="{}"/>', paths)),
    )
