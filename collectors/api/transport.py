"""GET, the only request that Watchkeeper makes, with every failure turned into a PollError."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlencode

from kubernetes.client import ApiException
from urllib3 import BaseHTTPResponse, Retry, exceptions

from collectors.api import errors
from collectors.api.connection import Connection
from collectors.api.deadline import cut_off_after
from collectors.formats.decoding import decode_json, text_at
from collectors.storage.database import release_connection

CONNECT_SECONDS = 5
SHORT_WAIT_SECONDS = 5  # a longer Retry-After is left to the schedule, to free the thread
_ATTEMPTS = 3
_KINDS = {403: errors.Forbidden, 404: errors.NotFound, 410: errors.Expired}


@contextmanager
def get(
    connection: Connection, path: str, query: dict[str, object], seconds: float
) -> Iterator[BaseHTTPResponse]:
    """A 200 response to stream from. All attempts and the reading take at most `seconds`."""
    url = connection.context.server + path + (f"?{urlencode(query)}" if query else "")
    headers = {**connection.headers, "Accept-Encoding": "gzip"}
    ends = time.monotonic() + seconds
    for attempt in range(1, _ATTEMPTS + 1):
        with _exchange(connection, url, headers, seconds) as response:
            if response.status == 200:
                yield response
                return
            error = _refusal(connection, path, response)
        seconds = ends - time.monotonic() - error.retry_after
        is_short = 0 < error.retry_after <= SHORT_WAIT_SECONDS
        if attempt == _ATTEMPTS or not is_short or seconds < CONNECT_SECONDS:
            raise error
        time.sleep(error.retry_after)


@contextmanager
def _exchange(
    connection: Connection, url: str, headers: dict[str, str], seconds: float
) -> Iterator[BaseHTTPResponse]:
    release_connection()
    ends = time.monotonic() + seconds
    slow = f"{connection.context.server} gave no complete answer in {seconds:.0f} s."
    try:
        with cut_off_after(seconds):
            timeout = (min(CONNECT_SECONDS, seconds), seconds)
            response = connection.api.call_api("GET", url, headers, _request_timeout=timeout)
            try:
                yield response.response
            finally:
                response.response.close()
                response.response.release_conn()
    except exceptions.HTTPError as error:
        raise errors.Unreachable(
            slow if time.monotonic() >= ends else _describe(connection, error)
        ) from None
    except ApiException as error:  # the library's wrapping of a TLS failure
        if time.monotonic() >= ends:
            raise errors.Unreachable(slow) from None
        raise errors.Unreachable(
            f"TLS to {connection.context.server} failed. Check the CA certificate and the host "
            f"name. ({' '.join(str(error.reason).split())})"
        ) from None
    if time.monotonic() >= ends:  # a reply with no stated length just seems to end when it is cut
        raise errors.Unreachable(slow)


def _describe(connection: Connection, error: exceptions.HTTPError) -> str:
    server = connection.context.server
    if isinstance(error, exceptions.ProxyError):
        return f"The proxy didn't connect to {server}: {_cause(error.original_error)}."
    if isinstance(error, exceptions.NewConnectionError):
        return f"Can't connect to {server}: {_cause(error)}."
    if isinstance(error, exceptions.TimeoutError):
        return f"{server} didn't answer in time."
    return f"The reply from {server} was cut short."


def _cause(error: BaseException) -> str:
    cause = error.__cause__ or error
    return str(getattr(cause, "strerror", None) or cause)


def _refusal(connection: Connection, path: str, response: BaseHTTPResponse) -> errors.PollError:
    try:
        said = text_at(decode_json(response.read(65_536)), "message")
    except ValueError:
        said = ""
    try:
        retry_after = Retry().get_retry_after(response) or 0
    except (exceptions.InvalidHeader, ValueError, OverflowError):
        retry_after = 0
    return error_for(response.status, connection.redact(said), path, retry_after)


def error_for(status: int, said: str, path: str, retry_after: float = 0) -> errors.PollError:
    """`said` is the API server's own message, which names the missing permission in a 403."""
    said = said[:500].rstrip(".")
    if status == 401:
        return errors.Unauthorized("The cluster refused the credentials. Have they expired?")
    if status == 403 and said:
        return errors.Forbidden(f"{said}. deploy/rbac.yaml has the role that Watchkeeper needs.")
    if 300 <= status < 400:
        return errors.PollError(
            f"GET {path} was redirected (HTTP {status}), and redirects aren't followed. "
            "Use the API server's own URL."
        )
    kind = _KINDS.get(status, errors.PollError)
    detail = said or "the answer isn't the API server's; is a proxy in between?"
    return kind(f"GET {path} gave HTTP {status}: {detail}", retry_after)
