"""Filters for the policy templates: `{% load policies %}`."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from collectors.policies.causes import EXPLANATIONS, Cause
from collectors.policies.messages.meaning import clauses_of
from collectors.policies.states import State
from dashboard.policies.drawing import band_paths
from dashboard.policies.rows import Row

register = template.Library()
register.filter("clauses", clauses_of)
register.filter("band_paths", band_paths)

_TONES: dict[str, str] = {State.COMPLIANT: "ok", State.NONCOMPLIANT: "bad", State.PENDING: "warn"}


@register.filter
def state_tone(state: str) -> str:
    return _TONES.get(state, "unknown")


@register.filter
def explained(cause: str) -> str:
    return format_html(
        '<span class="cause cause-{0}" title="{1}">{0}</span>', cause, EXPLANATIONS[Cause(cause)]
    )


@register.filter
def percent(share: float | None) -> str:
    """Never rounded to all or to nothing."""
    if share is None:
        return ""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<1%" if share < 0.01 else ">99%"
    return f"{share:.0%}"


@register.simple_tag(takes_context=True)
def policy_url(context: template.Context, it: Any) -> str:
    """The page of a policy or of one of its rows, for the time and clusters now shown."""
    given = context["request"].GET
    query = {"policy": [it.policy], "origin": [it.origin]}
    query |= {
        name: given.getlist(name)
        for name in ("cluster", "managed_cluster", "range", "since", "until")
    }
    if isinstance(it, Row):
        query["template"] = [it.pk]
    return f"{reverse('policy')}?{urlencode(query, doseq=True)}"
