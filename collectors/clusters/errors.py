"""Why a poll failed, in words for the person who has to fix it."""

from collectors.clusters.models import State


class PollError(Exception):
    state = State.ERROR

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class NotInstalled(PollError):
    state = State.NOT_INSTALLED


class Forbidden(PollError):
    state = State.FORBIDDEN


class Unauthorized(PollError):
    state = State.UNAUTHORIZED


class Unreachable(PollError):
    state = State.UNREACHABLE


class NotFound(PollError):
    """HTTP 404."""


class Expired(PollError):
    """HTTP 410: the server no longer has that resourceVersion or continue token."""


class OutOfTime(PollError):
    """The poll's deadline has passed."""
