"""These functions parse environment variables. A bad one ends the process, and is named."""

import os
import sys
from importlib.util import find_spec
from urllib.parse import SplitResult, urlsplit

import environ

env = environ.Env()


def items(name: str, default: str = "") -> list[str]:
    """Split a variable at commas, and strip the line break that ends a Secret made from a file."""
    given = os.environ.get(name) or default
    return [item.strip() for item in given.split(",") if item.strip()]


def origin(name: str) -> SplitResult | None:
    if not (given := os.environ.get(name, "").strip()):
        return None
    url = urlsplit(given.lower())
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
        sys.exit(f"{name} must be like https://watchkeeper.example.com, with no path.")
    return url


def oidc_client() -> tuple[str, str]:
    """Return the issuer and the client's id. Both are empty if single sign-on is off."""
    issuer = os.environ.get("WATCHKEEPER_OIDC_ISSUER", "").strip()
    client = os.environ.get("WATCHKEEPER_OIDC_CLIENT_ID", "").strip()
    if bool(issuer) != bool(client):
        sys.exit("Set both WATCHKEEPER_OIDC_ISSUER and WATCHKEEPER_OIDC_CLIENT_ID, or neither.")
    if issuer:
        _require_extra("oidc", "authlib", "WATCHKEEPER_OIDC_ISSUER")
    return issuer.removesuffix("/.well-known/openid-configuration").rstrip("/"), client


def database_url() -> str:
    url = os.environ.get("DATABASE_URL", "").strip()
    if url.startswith(("postgres://", "postgresql://")):
        _require_extra("postgres", "psycopg_pool", "DATABASE_URL")
    elif url and not url.startswith("sqlite:///"):
        sys.exit("DATABASE_URL must be like postgres://user:password@host/name.")
    return url


def _require_extra(extra: str, module: str, setting: str) -> None:
    if not find_spec(module):
        sys.exit(f'{setting} needs the {extra} extra: pip install ".[{extra}]" in a clone.')
