"""Findings and changes link to a policy's page with this address."""

from django.utils.http import urlencode


def policy_url(policy: str, origin: str, template_id: int) -> str:
    """The path is spelt out, as `reverse` would make every command import all the pages."""
    query = {"policy": policy, "origin": origin, "template": str(template_id)}
    return f"/policies/policy/?{urlencode(query)}"
