"""This checks the version and capture time that a person gives, for the command and the page."""

from datetime import UTC, datetime

from collectors.files.dating import CLOCK_SKEW
from collectors.formats.decoding import parse_time
from collectors.formats.releases import parse_release


def cluster_version(text: str) -> str:
    if text:
        parse_release(text)
    return text.strip().removeprefix("v")[:100]


def capture_time(text: str) -> datetime:
    """A date alone is refused: request counts are placed by the hour of the capture."""
    text = text.strip().removesuffix(" UTC")
    time = parse_time(text) if ":" in text else None
    if time is None:
        raise ValueError("Write the time as 2024-03-05T14:00:00Z, or 2024-03-05 14:00 for UTC.")
    if time > datetime.now(UTC) + CLOCK_SKEW:
        raise ValueError("That time is in the future.")
    return time
