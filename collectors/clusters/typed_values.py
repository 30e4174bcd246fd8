"""These functions check a cluster's settings, as typed in the admin or in a fleet file.

Each returns the value to store, or raises `ValueError` with a sentence for the person who typed it.
Libraries are imported where they are used, as every command loads this module when it starts.
"""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress

MAX_URL_LENGTH = 500
_LABEL = re.compile(r"([A-Za-z0-9][\w./-]{0,316})=([\w.-]{0,63})", re.ASCII)
_NAMESPACE = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")


def address_from(text: str, schemes: Sequence[str] = ("https",)) -> str:
    from urllib3.util import parse_url

    if "@" in text:
        raise ValueError("Leave the user and password out: a URL isn't kept secret.")
    with suppress(ValueError):
        url = parse_url(text)
        plain = url.query is None and url.fragment is None and not re.search(r"\s", text)
        if url.scheme in schemes and url.host and plain and len(text) <= MAX_URL_LENGTH:
            return text.rstrip("/")
    raise ValueError(f"Write it as {schemes[0]}://host:port.")


def certificates_from(text: str) -> str:
    """Return plain PEM, given PEM or the base64 of it that kubeconfigs and Secrets hold."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        pem = text.encode() if "-----" in text else base64.b64decode(text)
        certificates = x509.load_pem_x509_certificates(pem)
    except ValueError:
        raise ValueError("This isn't a certificate, in PEM or base64 of PEM.") from None
    return "".join(each.public_bytes(Encoding.PEM).decode() for each in certificates)


def label_from(text: str) -> tuple[str, str]:
    """Return the key and the value of `key=value`."""
    if not (match := _LABEL.fullmatch(text)):
        raise ValueError(f"“{text}” isn't a label like env=prod.")
    return match[1], match[2]


def namespace_from(text: str) -> str:
    if not _NAMESPACE.fullmatch(text):
        raise ValueError(f"“{text}” isn't a namespace's name.")
    return text
