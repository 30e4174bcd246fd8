"""These functions read a token or a CA certificate from a file on the server.

A file is read at every poll, so a new token is used as soon as it is written.
"""

import re
from functools import lru_cache
from pathlib import Path

from collectors.clusters.kubeconfig import KubeconfigError
from collectors.clusters.typed_values import certificates_from


def token_in(path: str | Path) -> str:
    token = _text_of(path).strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise KubeconfigError(f"{path} must hold only a token: one line of ASCII, with no spaces.")
    return token


def certificates_in(path: str | Path) -> str:
    text = _text_of(path)
    try:
        return _certificates(text)
    except ValueError:
        raise KubeconfigError(f"{path} holds no certificate, in PEM or base64 of PEM.") from None


# Thousands of clusters may share one file.
_certificates = lru_cache(maxsize=64)(certificates_from)


def _text_of(path: str | Path) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise KubeconfigError(f"{path} can't be read: {error.strerror}.") from None
    except UnicodeError:
        raise KubeconfigError(f"{path} isn't plain text. Save it as UTF-8.") from None
