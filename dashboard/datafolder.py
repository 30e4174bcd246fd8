"""Where the SQLite database, the generated keys and uploads are kept."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


def path() -> Path:
    given = os.environ.get("WATCHKEEPER_DATA")
    return (
        Path(given).expanduser().absolute() if given else platformdirs.user_data_path("watchkeeper")
    )


def create() -> None:
    path().mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.environ.get("WATCHKEEPER_SECRET_KEY"):
        write_once(path() / "secret.key", secrets.token_urlsafe(50))


def secret_key() -> str:
    file = path() / "secret.key"
    return file.read_text().strip() if file.exists() else ""


def write_once(file: Path, key: str) -> None:
    """Readable by its owner only. Of two processes that start together, one wins, whole."""
    if not file.exists():
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            print(key, file=draft, flush=True)
            os.fsync(draft.fileno())
            file.hardlink_to(draft.name)
