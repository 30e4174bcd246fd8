"""These functions mask the credentials in a KubeletConfig's static pod URL and its headers."""

import re
from typing import Any

HIDDEN = "…"

_USER_INFO = re.compile(r"(?<=//)[^/]*(?=@)")
_QUERY = re.compile(r"(?<=\?).*", re.DOTALL)


def hide_static_pod_credentials(value: Any) -> Any:
    """Hide the credentials for a KubeletConfig's static pod URL, even if they are misplaced."""
    if not isinstance(value, dict):
        return value
    hiders = {"staticpodurlheader": _hide_headers, "staticpodurl": _hide_in_url}
    return {
        key: hiders.get(key.lower(), hide_static_pod_credentials)(child)
        for key, child in value.items()
    }


def _hide_headers(value: Any) -> Any:
    """Hide the values but keep their shape, since a wrong shape is a finding."""
    if isinstance(value, dict):
        return {name: _hide_headers(child) for name, child in value.items()}
    return value and ([HIDDEN] if isinstance(value, list) else HIDDEN)


def _hide_in_url(url: Any) -> Any:
    return _QUERY.sub(HIDDEN, _USER_INFO.sub(HIDDEN, url)) if isinstance(url, str) else url
