"""These errors say why a poll failed, in words for the person who has to fix it."""

import re

from collectors.clusters.models import State


class PollError(Exception):
    state = State.ERROR

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after

    @property
    def is_cluster_wide(self) -> bool:
        """Return whether a request for something else would be wasted, or unwelcome."""
        return self.state in (State.UNAUTHORIZED, State.UNREACHABLE) or self.retry_after > 0


class NotInstalled(PollError):
    state = State.NOT_INSTALLED


class Forbidden(PollError):
    state = State.FORBIDDEN


class Unauthorized(PollError):
    state = State.UNAUTHORIZED


class Unreachable(PollError):
    state = State.UNREACHABLE


class NotFound(PollError):
    """The server answered with HTTP 404."""


class Expired(PollError):
    """The resourceVersion or continue token is of no more use, as after HTTP 410."""

    @property
    def oldest_version(self) -> str:
        """Return the oldest version that can still be watched from, if the server named it."""
        match = re.search(r"too old resource version: \d+ \((\d{1,20})\)", str(self))
        return match[1] if match else ""


class TooLarge(PollError):
    """The reply passed the limit on its size."""


class OutOfTime(PollError):
    """The poll's deadline has passed."""
