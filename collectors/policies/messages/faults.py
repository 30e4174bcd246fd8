"""This module recognises the messages that say that a policy couldn't be evaluated at all."""

import re

_MISSING_KIND = re.compile(r"couldn't find mapping resource with kind (\w{1,63})")
_FAULTS = {
    "Mapping not found": "The template's own CRD is missing",
    "Failed to decode policy template": "The template can't be decoded",
    "failed to resolve the template": "A template expression fails",
    "failed to parse the template": "A template expression can't be parsed",
    "template-error;": "Template error",
    "Unknown; error - ": "The policy engine reports an error",
}


def fault_in(text: str) -> str:
    """Return a title that is the same on every cluster with this fault, or "" if there is none."""
    if kinds := sorted(set(_MISSING_KIND.findall(text))):
        more = f" and {len(kinds) - 3} more" if len(kinds) > 3 else ""
        return f"No CRD for {', '.join(kinds[:3])}{more}"
    return next((title for words, title in _FAULTS.items() if words in text), "")
