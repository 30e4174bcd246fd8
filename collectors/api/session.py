"""A session is one visit's use of a cluster's connection. Its polls share what it has read."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from urllib3 import BaseHTTPResponse

from collectors.api import errors, transport
from collectors.api.connection import MOST_WATCHES, Connection
from collectors.api.discovery import ACCEPT, Discovery, parse_groups, parse_resources
from collectors.api.once import Once
from collectors.api.resources import Resource, group_path
from collectors.api.turns import waiting
from collectors.formats.decoding import Object, decode_json, text_at

# Discovery and single objects get this long.
QUICK_SECONDS = 15
MAX_REPLY_BYTES = 512 * 2**20


class Session:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.watch_places = threading.Semaphore(MOST_WATCHES)
        self.once = Once()

    @property
    def discovery(self) -> Discovery:
        return self.once.get("discovery", self._discover)

    @property
    def kube_system_uid(self) -> str:
        """Return the UID that tells this cluster from any other, or "" if it can't be read."""
        try:
            namespace = self._get_once("/api/v1/namespaces/kube-system")
        except (errors.Forbidden, errors.NotFound):
            return ""
        return text_at(namespace, "metadata", "uid")

    def check_answers(self) -> None:
        """Raise an error that any other request would get too, such as a timeout or a 401."""
        try:
            self.kube_system_uid  # noqa: B018 - Reading it makes the request.
        except errors.PollError as error:
            if error.is_cluster_wide:
                raise

    def served(self, group: str, version: str) -> list[Resource]:
        known = self.discovery.served
        if (group, version) in known:
            return known[group, version]
        found = parse_resources(group, version, self._get_once(group_path(group, version)))
        # The core group changes only with an upgrade, and that changes the other groups' ETag too.
        if not group or not self.discovery.etag:
            known[group, version] = found
        return found

    def read(
        self, path: str, query: dict[str, object], seconds: float, max_bytes: int, **options: Any
    ) -> bytes:
        with waiting(), self.open(path, query, seconds, **options) as response:
            return _body_of(response, path, max_bytes)

    @contextmanager
    def open(
        self, path: str, query: dict[str, object], seconds: float, **options: Any
    ) -> Iterator[BaseHTTPResponse]:
        """Send a GET, and repeat it once with renewed credentials if it gets a 401."""

        def send(connection: Connection) -> BaseHTTPResponse:
            return stack.enter_context(transport.get(connection, path, query, seconds, **options))

        connection = self.connection
        with ExitStack() as stack:
            try:
                response = send(connection)
            except errors.Unauthorized:
                if not connection.context.can_renew_credentials:
                    raise
                self.connection = self.once.get(connection, connection.renewed)
                response = send(self.connection)
            yield response

    def _get_once(self, path: str) -> Object:
        read = partial(self.read, path, {}, QUICK_SECONDS, MAX_REPLY_BYTES)
        return self.once.get(path, lambda: decode_object(read(), path))

    def _discover(self) -> Discovery:
        """If nothing has changed since the last visit, the server answers with an empty 304."""
        kept, headers = self.connection.discovery, {"Accept": ACCEPT}
        if kept.etag:
            headers["If-None-Match"] = kept.etag
        with waiting(), self.open("/apis", {}, QUICK_SECONDS, more_headers=headers) as response:
            body = _body_of(response, "/apis", MAX_REPLY_BYTES)
        if response.status == 304:
            return kept
        reply, etag = decode_object(body, "/apis"), response.headers.get("ETag", "")
        self.connection.discovery = parse_groups(reply, etag)
        return self.connection.discovery


def decode_object(data: bytes, path: str) -> Object:
    try:
        decoded = decode_json(data)
    except ValueError:
        decoded = None
    if not isinstance(decoded, dict):
        raise errors.PollError(f"GET {path} gave no JSON object. Is a proxy in between?")
    return decoded


def _body_of(response: BaseHTTPResponse, path: str, max_bytes: int) -> bytes:
    chunks, size = [], 0
    for chunk in response.stream(2**20, decode_content=True):
        chunks.append(chunk)
        if (size := size + len(chunk)) > max_bytes:
            raise errors.TooLarge(f"GET {path} gave over {max_bytes >> 20} MiB.")
    return b"".join(chunks)
