"""A collector uses this client to read discovery, objects, lists, watches and plain text."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.utils.functional import cached_property
from urllib3 import BaseHTTPResponse

from collectors.api import errors, transport
from collectors.api.connection import Connection
from collectors.api.resources import Resource, group_path
from collectors.formats.decoding import Object, decode_json, dig, objects_at, text_at

PAGE_SIZE = 1000
# Discovery and single objects get this long.
QUICK_SECONDS = 15
# A page, a watch and /metrics get this long. The API server itself gives up after 60 seconds.
SLOW_SECONDS = 65
WATCH_SECONDS = 1
MAX_REPLY_BYTES = 512 * 2**20
MAX_LINE_BYTES = 32 * 2**20
# A page that is larger than this is asked for again, with fewer objects.
MAX_PAGE_BYTES = 64 * 2**20


class Client:
    """A client lasts for one poll. It remembers discovery, and stops at the poll's deadline."""

    def __init__(self, connection: Connection, seconds: float) -> None:
        self.connection = connection
        self.deadline = time.monotonic() + seconds
        self._served: dict[tuple[str, str], list[Resource]] = {}
        self._page_sizes: dict[Resource, int] = {}

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """Return every API group's versions, the preferred one first. The core group is ""."""
        discovery = self.get("/apis")
        if "groups" not in discovery:
            raise errors.PollError("GET /apis lists no API groups. Is this an API server's URL?")
        groups = {"": ["v1"]}
        for group in objects_at(discovery, "groups"):
            versions = [dig(group, "preferredVersion"), *objects_at(group, "versions")]
            names = filter(None, (text_at(version, "version") for version in versions))
            groups[text_at(group, "name")] = list(dict.fromkeys(names))
        return groups

    @cached_property
    def kube_system_uid(self) -> str:
        """Return the UID that tells this cluster from any other, or "" if it can't be read."""
        try:
            return text_at(self.get("/api/v1/namespaces/kube-system"), "metadata", "uid")
        except (errors.Forbidden, errors.NotFound):
            return ""

    def served(self, group: str, version: str) -> list[Resource]:
        if (group, version) not in self._served:
            self._served[group, version] = [
                Resource(group, version, name, text_at(item, "kind"), bool(item.get("namespaced")))
                for item in objects_at(self.get(group_path(group, version)), "resources")
                if "/" not in (name := text_at(item, "name"))
            ]
        return self._served[group, version]

    def find(self, group: str, plural: str) -> Resource:
        """Return a resource at the most preferred version that has it."""
        for version in self.groups.get(group, []):
            for resource in self.served(group, version):
                if resource.plural == plural:
                    return resource
        raise errors.NotInstalled(f"The cluster has no {plural}.{group}".rstrip(".") + ".")

    def get(self, path: str, *, seconds: float = QUICK_SECONDS, **query: object) -> Object:
        return _decode(self._read(path, query, seconds, MAX_REPLY_BYTES), path)

    def body(self, path: str) -> bytes:
        """Read a page that describes one server process, such as /metrics.

        A load balancer picks a server for each socket, so a kept one would never meet the others.
        """
        self.connection.drop_sockets()
        return self._read(path, {}, SLOW_SECONDS, MAX_REPLY_BYTES)

    def _read(self, path: str, query: dict[str, object], seconds: float, max_bytes: int) -> bytes:
        with self._open(path, query, seconds) as response:
            chunks, size = [], 0
            for chunk in response.stream(2**20, decode_content=True):
                chunks.append(chunk)
                if (size := size + len(chunk)) > max_bytes:
                    raise errors.TooLarge(f"GET {path} gave over {max_bytes >> 20} MiB.")
        return b"".join(chunks)

    def page(self, resource: Resource, namespace: str = "", **query: Any) -> Object:
        """Return one page of a list, whose items are given their `apiVersion` and `kind`."""
        query = {key: value for key, value in query.items() if value}
        limit = min(query.get("limit", PAGE_SIZE), self._page_sizes.get(resource, PAGE_SIZE))
        seconds = QUICK_SECONDS if query.get("limit") == 1 else SLOW_SECONDS
        path = resource.path(namespace)
        try:
            max_bytes = MAX_PAGE_BYTES if limit > 1 else MAX_REPLY_BYTES
            page = _decode(self._read(path, {**query, "limit": limit}, seconds, max_bytes), path)
        except errors.TooLarge:
            if limit == 1:
                raise
            self._page_sizes[resource] = max(1, limit // 8)
            return self.page(resource, namespace, **query)
        if "items" not in page:
            raise errors.PollError(f"GET {path} gave something other than a list.")
        page["items"] = objects_at(page, "items")
        identity = {"apiVersion": resource.api_version, "kind": resource.kind}
        for item in page["items"]:
            item.update(identity)
        return page

    def pages(
        self,
        resource: Resource,
        namespace: str = "",
        token: str = "",
        version: str = "",
        **query: object,
    ) -> Iterator[Object]:
        """Yield a list's pages from a continue token, or as of a resourceVersion, or as of now."""
        exact = {"resourceVersion": version, "resourceVersionMatch": "Exact"} if version else {}
        while True:
            start = {"continue": token} if token else exact
            yield (page := self.page(resource, namespace, **query, **start))
            if not (token := text_at(page, "metadata", "continue")):
                return

    def objects(self, resource: Resource, namespace: str = "", **query: object) -> Iterator[Object]:
        for page in self.pages(resource, namespace, "", "", **query):
            yield from page["items"]

    def watch(self, resource: Resource, namespace: str, version: str) -> Iterator[Object]:
        """Yield the complete lines of a one-second watch, and raise an ERROR line."""
        path = resource.path(namespace)
        query: dict[str, object] = {
            "watch": "true",
            "resourceVersion": version,
            "timeoutSeconds": WATCH_SECONDS,
            "allowWatchBookmarks": "true",
        }
        began, is_empty = time.monotonic(), True
        with self._open(path, query, SLOW_SECONDS) as response:
            rest = b""
            for chunk in response.stream(2**16, decode_content=True):
                *lines, rest = (rest + chunk).split(b"\n")
                for line in filter(bytes.strip, lines):
                    is_empty = False
                    yield self._checked(_decode(line, path), path)
                if len(rest) > MAX_LINE_BYTES:
                    raise errors.PollError(f"The watch of {resource} sent an endless line.")
        if rest.strip():
            raise errors.PollError(f"The watch of {resource} was cut short.")
        if is_empty and time.monotonic() - began < 0.9 * WATCH_SECONDS:
            # Only a watch that ran its course shows that nothing has changed.
            raise errors.Expired(f"The watch of {resource} ended at once.")

    def _checked(self, line: Object, path: str) -> Object:
        if line.get("type") == "ERROR":
            message = self.connection.redact(text_at(line, "object", "message"))
            code = dig(line, "object", "code")
            raise transport.error_for(code if isinstance(code, int) else 500, message, path)
        if not text_at(line, "object", "metadata", "resourceVersion"):
            raise errors.PollError(f"GET {path} gave something other than a watch.")
        return line

    @contextmanager
    def _open(
        self, path: str, query: dict[str, object], seconds: float
    ) -> Iterator[BaseHTTPResponse]:
        """A request that begins in time may finish, so a poll can end that much late."""
        if self.out_of_time:
            raise errors.OutOfTime("The poll ran out of time.")
        with ExitStack() as stack:
            try:
                response = stack.enter_context(transport.get(self.connection, path, query, seconds))
            except errors.Unauthorized:
                if not self.connection.context.can_renew_credentials:
                    raise
                self.connection = self.connection.renewed()
                response = stack.enter_context(transport.get(self.connection, path, query, seconds))
            yield response


def _decode(data: bytes, path: str) -> Object:
    try:
        decoded = decode_json(data)
    except ValueError:
        decoded = None
    if not isinstance(decoded, dict):
        raise errors.PollError(f"GET {path} gave no JSON object. Is a proxy in between?")
    return decoded
