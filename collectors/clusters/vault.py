"""Clusters' secrets are encrypted at rest. The first key encrypts, and any key decrypts."""

import json

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings


class VaultError(Exception):
    pass


def seal(secrets: dict[str, str]) -> str:
    return _cipher().encrypt(json.dumps(secrets).encode()).decode() if secrets else ""


def unseal(sealed: str) -> dict[str, str]:
    try:
        return dict(json.loads(_cipher().decrypt(sealed))) if sealed else {}
    except InvalidToken:
        raise VaultError(
            "The stored credentials were encrypted with another key. Put that key back, in "
            f"WATCHKEEPER_ENCRYPTION_KEYS or {settings.ENCRYPTION_KEY_FILE}, or type them again."
        ) from None


def keys() -> list[str]:
    file = settings.ENCRYPTION_KEY_FILE
    return settings.ENCRYPTION_KEYS or (file.read_text().split() if file.exists() else [])


def _cipher() -> MultiFernet:
    try:
        return MultiFernet([Fernet(key) for key in keys()])
    except ValueError:
        raise VaultError(
            "The encryption key is missing, or isn't 32 bytes in URL-safe base64. Set "
            f"WATCHKEEPER_ENCRYPTION_KEYS, or restore {settings.ENCRYPTION_KEY_FILE}."
        ) from None
