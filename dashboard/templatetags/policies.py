"""The policy templates load these filters and tags with `{% load policies %}`."""

from collections.abc import Mapping
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode

from collectors.policies.causes import EXPLANATIONS, Cause
from collectors.policies.messages.meaning import clauses_of
from collectors.policies.models import Template
from collectors.policies.states import State
from dashboard.policies.churn import Policy
from dashboard.policies.drawing import band_paths
from dashboard.policies.params import CLUSTER_PARAMETERS, TIME_PARAMETERS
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
    """Format a share as a percentage, without ever rounding it to 0% or 100%."""
    if share is None:
        return ""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<1%" if share < 0.01 else ">99%"
    return f"{share:.0%}"


@register.filter
def opened_under(opened: Mapping[int, Any], policy: Policy) -> Any:
    return opened.get(policy.key)


@register.simple_tag(takes_context=True)
def policy_url(context: template.Context, it: Any, *, any_cluster: bool = False) -> str:
    """Return the address of a policy, or of one of its templates, for the time now shown."""
    fields = it if isinstance(it, Mapping) else vars(it)
    query = [("policy", fields["policy"]), ("origin", fields["origin"])]
    query += [("template", it.pk)] if isinstance(it, Row | Template) else []
    return f"{reverse('policy')}?{urlencode(query + _kept(context, any_cluster))}"


@register.simple_tag(takes_context=True)
def kept_query(context: template.Context, *, any_cluster: bool = False) -> str:
    """Return the query that passes this page's time and clusters on to another."""
    return urlencode(_kept(context, any_cluster))


@register.simple_tag(takes_context=True)
def kept_fields(context: template.Context, *, with_time: bool = True) -> str:
    """Return the hidden fields that do the same for a form."""
    kept = [pair for pair in _kept(context) if with_time or pair[0] not in TIME_PARAMETERS]
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', kept)


def _kept(context: template.Context, any_cluster: bool = False) -> list[tuple[str, Any]]:
    names = TIME_PARAMETERS if any_cluster else CLUSTER_PARAMETERS + TIME_PARAMETERS
    given = context["request"].GET
    return [(name, value) for name in names for value in given.getlist(name) if value]
