"""This says why a message wasn't delivered. Apprise's own words may hold parts of the URL."""

import re
from http import HTTPStatus
from typing import NamedTuple


class Failure(NamedTuple):
    reason: str
    # The receiver objected to this message, and may well take others.
    is_refusal: bool = False


TOO_SLOW = Failure("The receiver didn't answer in time.")
_REFUSALS = {HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, 422}
# The first of these patterns that is in Apprise's log names the cause.
_CAUSES = {
    "CERTIFICATE_VERIFY_FAILED": Failure("The receiver's TLS certificate isn't trusted."),
    r"\[SSL|SSLError|STARTTLS": Failure("TLS couldn't be set up. Check the scheme and the port."),
    "ProxyError": Failure("The proxy couldn't reach the receiver."),
    r"NameResolutionError|\[Errno -\d": Failure("The receiver's host name wasn't found."),
    "Connection refused": Failure("The receiver refused the connection."),
    "timed out": TOO_SLOW,
    r"\(53[045],|AUTH extension": Failure("The mail server refused the user or the password."),
    r"(\(|refused: )5\d\d,? b": Failure("The mail server refused the message.", is_refusal=True),
    r"(\(|refused: )4\d\d,? b": Failure("The mail server put the message off."),
    "Connection error": Failure("The connection to the receiver failed."),
}


def failure_in(log: str) -> Failure:
    if status := re.search(r"error=([1-5]\d\d)\b", log):
        code = int(status[1])
        phrase = next((f" {it.phrase}" for it in HTTPStatus if it == code), "")
        return Failure(f"The receiver answered {code}{phrase}.", code in _REFUSALS)
    causes = (failure for pattern, failure in _CAUSES.items() if re.search(pattern, log))
    return next(causes, Failure("The service didn't take the message. Check the destination."))
