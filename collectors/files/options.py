"""What a person says about their files, checked alike for the command and the upload page."""

import re
from datetime import UTC, datetime

from collectors.files.dating import CLOCK_SKEW
from collectors.formats.decoding import parse_time
from collectors.formats.releases import parse_release

NAME_PATTERN = r"[\-\w]{1,100}"  # a browser checks this too, before it sends gigabytes
NAME_RULE = "A name has up to 100 letters, digits, - and _."


def cluster_name(text: str) -> str:
    if not re.fullmatch(NAME_PATTERN, text, re.ASCII):
        raise ValueError(NAME_RULE)
    return text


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
