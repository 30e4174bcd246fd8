"""Every template has these tags and filters, for times, links, tones and sort headers."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from html import escape

from django import template
from django.template import Context
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from collectors.clusters.models import Cluster, State
from collectors.subjects.judgement import Severity
from collectors.subjects.summary import Summary, Tone
from dashboard.web.discovery import subject_modules

register = template.Library()

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))
_SEVERITY_TONES = {Severity.ERROR: Tone.BAD, Severity.WARNING: Tone.WARN, Severity.INFO: Tone.NONE}


@register.filter
def duration(span: timedelta) -> str:
    """Give a span in the largest unit of which there are two or more, as static/app.js does."""
    seconds = abs(span.total_seconds())
    unit, size = next((each for each in _UNITS if seconds >= 2 * each[1]), _UNITS[-1])
    return f"{int(seconds // size)} {unit}"


@register.filter
def exact(time: datetime | None) -> str:
    if time is None:
        return "never"
    moment, shown = _formats(time)
    return mark_safe(f'<time datetime="{moment}">{shown}</time>')


def _formats(time: datetime) -> tuple[str, str]:
    """Return a time as machines and as people read it. Neither needs escaping."""
    moment = time.isoformat()
    return moment, f"{moment[:10]} {moment[11:19]} UTC"


@register.filter
def ago(time: datetime | None, cluster: Cluster | None = None) -> str:
    """Give a relative time. In a snapshot it is exact, as "5 years ago" tells nothing."""
    if time is None or (cluster and cluster.is_snapshot):
        return exact(time)
    age = timezone.now() - time
    words = f"in {duration(age)}" if age < timedelta(seconds=-5) else f"{duration(age)} ago"
    moment, shown = _formats(time)
    return mark_safe(f'<time datetime="{moment}" data-relative title="{shown}">{words}</time>')


@register.filter
def with_code(text: str) -> str:
    """Set what is between backticks as code. Everything stays text."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def tone(state: State) -> str:
    return str(Tone.of(State(state)))


@register.filter
def severity_tone(severity: Severity) -> str:
    return str(_SEVERITY_TONES[severity])


@register.simple_tag(takes_context=True)
def nav_link(context: Context, url: str, title: str) -> str:
    path = context["request"].path
    current = path == url or (url != "/" and path.startswith(url))
    return format_html(
        '<a href="{}"{}>{}</a>', url, mark_safe(' aria-current="page"' * current), title
    )


@register.simple_tag(takes_context=True)
def subject_links(context: Context) -> str:
    links = (nav_link(context, f"/{it.name}/", it.title) for it, _ in subject_modules("urls"))
    return mark_safe("\n".join(links))


@register.simple_tag
def show_summary(summary: Summary) -> str:
    """Draw a summary. The fleet page has hundreds, and an included template is slower."""
    text, style = escape(summary.text), f'class="state {summary.tone}"'
    link = f'<a {style} href="{escape(summary.url)}">{text}</a>'
    detail = f'<div class="detail">{escape(summary.detail)}</div>' if summary.detail else ""
    return mark_safe((link if summary.url else f"<span {style}>{text}</span>") + detail)


@register.simple_tag
def cluster_link(cluster: Cluster, url: str = "") -> str:
    """Link a cluster's name, and mark it if it is a snapshot or a sample."""
    link = format_html('<a href="{}">{}</a>', url or cluster.get_absolute_url(), cluster.name)
    if not cluster.is_snapshot:
        return link
    captured = f"{cluster.captured_at:%F %H:%M} UTC" if cluster.captured_at else "an unknown time"
    word = "sample" if cluster.is_sample else "snapshot"
    return format_html(
        '{} <span class="tag" title="Captured at {}">{}</span>', link, captured, word
    )


@register.simple_tag(takes_context=True)
def sort_header(
    context: Context, key: str, title: str, first: str = "", css: str = "", span: int = 1
) -> str:
    """Draw a column's `<th>`, given the page's `sort`. `first="-"` sorts it downwards first."""
    order = {key: "ascending", f"-{key}": "descending"}.get(context["sort"], "none")
    query = context["request"].GET.copy()
    query["sort"] = {"ascending": f"-{key}", "descending": key}.get(order, first + key)
    for paging in ("cursor", "page"):
        query.pop(paging, None)
    return format_html(
        '<th scope="col" class="{0}" colspan="{5}" aria-sort="{1}">'
        '<a id="sort-{2}" href="?{3}" hx-get="?{3}" '
        'hx-target="#results" hx-push-url="true">{4}</a></th>',
        *(css, order, key, query.urlencode(), title, span),
    )


@register.simple_tag
def sparkline(counts: Sequence[int], label: str = "") -> str:
    top = max(counts, default=0) or 1
    bars = "".join(
        f"M{index}.1 20v-{max(1.5, 20 * count / top):.1f}h.8V20z"
        for index, count in enumerate(counts)
        if count
    )
    return format_html(
        '<svg class="sparkline" viewBox="0 0 {} 20" preserveAspectRatio="none" role="img" '
        'aria-label="{}"><path d="{}"/></svg>',
        *(len(counts) or 1, label or "Activity over time", bars),
    )
