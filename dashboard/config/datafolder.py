"""The data folder holds the SQLite database, the generated keys and the uploads."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
    """Create a private file unless it exists. If two processes race, one's whole key is kept."""
    if not file.exists():
        with _draft(file, key) as draft, suppress(FileExistsError):
            file.hardlink_to(draft)


def replace(file: Path, keys: str) -> None:
    with _draft(file, keys) as draft:
        draft.replace(file)


@contextmanager
def _draft(file: Path, text: str) -> Iterator[Path]:
    handle, name = tempfile.mkstemp(dir=file.parent)
    try:
        with os.fdopen(handle, "w") as draft:
            print(text, file=draft, flush=True)
            os.fsync(handle)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
