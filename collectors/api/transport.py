"""This module sends GET, Watchkeeper's only request, and turns each failure into a PollError."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import cast
from urllib.parse import urlencode

from kubernetes.client import ApiException
from urllib3 import BaseHTTPResponse, Retry, exceptions

from collectors.api import errors
from collectors.api.connection import Connection
from collectors.api.deadline import cut_off_after
from collectors.api.sockets import socket_use
from collectors.formats.decoding import decode_json, text_at

CONNECT_SECONDS = 5
# A longer Retry-After is left to the schedule, which frees the thread.
SHORT_WAIT_SECONDS = 5
_ATTEMPTS = 3
_ERRORS = {403: errors.Forbidden, 404: errors.NotFound, 410: errors.Expired}
# A hub's proxy answers with these, in plain text, when it can't pass a request on.
_NO_TUNNEL = (400, 502, 503, 504)
# Every API server has these paths, and words a refusal of them as a Status.
_ALWAYS_SERVED = ("/version", "/apis", "/api/v1/namespaces/kube-system")


@contextmanager
def get(
    connection: Connection,
    path: str,
    query: dict[str, object],
    seconds: float,
    *,
    on_new_socket: bool = False,
    more_headers: Mapping[str, str] = {},
) -> Iterator[BaseHTTPResponse]:
    """Yield a good response to stream from. All attempts and the reading share `seconds`."""
    url = connection.context.server + path + (f"?{urlencode(query)}" if query else "")
    headers = {**connection.headers, "Accept-Encoding": "gzip", **more_headers}
    good = (200, 304) if "If-None-Match" in headers else (200,)
    ends = time.monotonic() + seconds
    for attempt in range(1, _ATTEMPTS + 1):
        with _exchange(connection, url, headers, seconds, on_new_socket) as response:
            if response.status in good and not _is_page_of_proxy(connection, response):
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
    connection: Connection, url: str, headers: dict[str, str], seconds: float, on_new_socket: bool
) -> Iterator[BaseHTTPResponse]:
    ends = time.monotonic() + seconds
    slow = f"{connection.context.server} gave no complete answer in {seconds:.0f} s."
    try:
        with cut_off_after(seconds):
            response = _send(connection, url, headers, ends, on_new_socket)
            try:
                yield response
            finally:
                response.close()
                response.release_conn()
    except exceptions.HTTPError as error:
        connection.drop_sockets()  # Whatever broke this one may have broken the others.
        raise errors.Unreachable(
            slow if time.monotonic() >= ends else _describe(connection, error)
        ) from None
    except ApiException as error:  # This is how the library wraps a TLS failure.
        if time.monotonic() >= ends:
            raise errors.Unreachable(slow) from None
        raise errors.Unreachable(
            f"TLS to {connection.context.server} failed. Check the CA certificate and the host "
            f"name. ({' '.join(str(error.reason).split())})"
        ) from None
    # A reply with no stated length raises nothing when it is cut off. It just seems to end.
    if time.monotonic() >= ends:
        raise errors.Unreachable(slow)


def _send(
    connection: Connection, url: str, headers: dict[str, str], ends: float, on_new_socket: bool
) -> BaseHTTPResponse:
    """Send the request, and again on a new socket if the server has just closed the kept one."""
    seconds = ends - time.monotonic()
    with socket_use(needs_new=on_new_socket) as use:
        try:
            timeout = (min(CONNECT_SECONDS, seconds), seconds)
            reply = connection.api.call_api("GET", url, headers, _request_timeout=timeout)
            return cast(BaseHTTPResponse, reply.response)
        except (exceptions.ProtocolError, exceptions.ProxyError, ApiException):
            if not use.was_kept or ends - time.monotonic() < 1:
                raise
    return _send(connection, url, headers, ends, on_new_socket=True)


def _describe(connection: Connection, error: exceptions.HTTPError) -> str:
    server = connection.context.server
    if isinstance(error, exceptions.ProxyError):
        cause = _cause(error.original_error)
        advice = " Check the proxy's login." if re.search(r"failed: 40[17]\b", cause) else ""
        return f"The proxy didn't connect to {server}: {cause}.{advice}"
    if isinstance(error, exceptions.NewConnectionError):
        return f"Can't connect to {server}: {_cause(error)}."
    if isinstance(error, exceptions.TimeoutError):
        return f"{server} didn't answer in time."
    return f"The reply from {server} was cut short."


def _cause(error: BaseException) -> str:
    cause = error.__cause__ or error
    return str(getattr(cause, "strerror", None) or cause)


def _is_page_of_proxy(connection: Connection, response: BaseHTTPResponse) -> bool:
    """A web site that is taken for a hub's proxy, such as the console, answers every path."""
    is_page = response.headers.get("Content-Type", "").startswith("text/html")
    return connection.context.is_hub_proxy and is_page and response.status == 200


def _refusal(connection: Connection, path: str, response: BaseHTTPResponse) -> errors.PollError:
    body = response.read(65_536)
    try:
        message = text_at(decode_json(body), "message")
    except ValueError:
        message = ""
    if connection.context.is_hub_proxy and not message:
        if response.status in _NO_TUNNEL:
            return errors.Unreachable(f"The hub's proxy didn't reach it (HTTP {response.status}).")
        if response.status == 200 or (path in _ALWAYS_SERVED and response.status not in (401, 429)):
            return errors.Unreachable(
                f"The answer (HTTP {response.status}) isn't a cluster's. Check the proxy's URL."
            )
    try:
        retry_after = Retry().get_retry_after(response) or 0
    except (exceptions.InvalidHeader, ValueError, OverflowError):
        retry_after = 0
    return error_for(response.status, connection.redact(message), path, retry_after)


def error_for(status: int, message: str, path: str, retry_after: float = 0) -> errors.PollError:
    """Return the error for a status. In a 403, the server's message names what to grant."""
    message = message[:500].rstrip(".")
    if status == 401:
        return errors.Unauthorized("The cluster refused the credentials. Have they expired?")
    if status == 403 and message:
        denial = message.removeprefix("forbidden: ")  # The source's state already says that.
        return errors.Forbidden(f"{denial}. deploy/rbac.yaml has the role that Watchkeeper needs.")
    if 300 <= status < 400:
        return errors.PollError(
            f"GET {path} was redirected (HTTP {status}), and redirects aren't followed. "
            "Use the API server's own URL."
        )
    kind = _ERRORS.get(status, errors.PollError)
    detail = message or "the answer isn't the API server's; is a proxy in between?"
    return kind(f"GET {path} gave HTTP {status}: {detail}", retry_after)
