"""These filters serve the event templates, after `{% load events %}`."""

from django import template

register = template.Library()


@register.filter
def column_width(characters: int) -> int:
    """Return the pixels that a number needs. A fixed table doesn't widen a column by itself."""
    return max(68, 14 + 8 * characters)


@register.filter
def counted(kind: str, count: int) -> str:
    """Return a kind as the noun after a number: 1 pod, 2 ingresses, 3 policies."""
    noun = kind.lower()
    if count == 1 or noun == "endpoints":
        return noun
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"
