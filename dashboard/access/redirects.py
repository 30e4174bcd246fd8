"""This module decides where a user may be sent after signing in."""

from django.utils.http import url_has_allowed_host_and_scheme


def local_path(wanted: str) -> str:
    """Return the address if it is a page of this site, and else the fleet page's."""
    is_local = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return wanted if is_local else "/"
