"""A collector uses this client to read discovery, objects, lists, watches and plain text."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from collectors.api import errors, transport
from collectors.api.resources import Resource
from collectors.api.session import MAX_REPLY_BYTES, QUICK_SECONDS, Session, decode_object
from collectors.api.turns import step_aside, waiting
from collectors.formats.decoding import Object, dig, objects_at, text_at

PAGE_SIZE = 1000
# A page, a watch and /metrics get this long. The API server itself gives up after 60 seconds.
SLOW_SECONDS = 65
WATCH_SECONDS = 1
MAX_LINE_BYTES = 32 * 2**20
# A page that is larger than this is asked for again, with fewer objects.
MAX_PAGE_BYTES = 64 * 2**20


class Client:
    """A client lasts for one poll, and stops at the poll's deadline."""

    def __init__(self, session: Session, seconds: float) -> None:
        self.session = session
        self.deadline = time.monotonic() + seconds
        self._page_sizes: dict[Resource, int] = {}
        self._peeked: dict[tuple[Resource, str], Object] = {}

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    @property
    def groups(self) -> dict[str, list[str]]:
        """Return every API group's versions, the preferred one first. The core group is ""."""
        return self.session.discovery.groups

    @property
    def kube_system_uid(self) -> str:
        return self.session.kube_system_uid

    def served(self, group: str, version: str) -> list[Resource]:
        return self.session.served(group, version)

    def find(self, group: str, plural: str) -> Resource:
        """Return a resource at the most preferred version that has it."""
        for version in self.groups.get(group, []):
            for resource in self.served(group, version):
                if resource.plural == plural:
                    return resource
        raise errors.NotInstalled(f"The cluster has no {plural}.{group}".rstrip(".") + ".")

    def get(self, path: str, *, seconds: float = QUICK_SECONDS, **query: object) -> Object:
        return decode_object(self._read(path, query, seconds, MAX_REPLY_BYTES), path)

    def body(self, path: str) -> bytes:
        """Read a page that describes one server process, such as /metrics.

        A load balancer picks a server for each socket, so a kept socket would reach only one.
        """
        self._check_deadline()
        return self.session.read(path, {}, SLOW_SECONDS, MAX_REPLY_BYTES, on_new_socket=True)

    def head(self, resource: Resource, namespace: str) -> Object:
        """Return a list of at most one object, which shows the server's newest revision."""
        return self._peeked.pop((resource, namespace), None) or self.page(
            resource, namespace, limit=1
        )

    def peek(self, resource: Resource, namespace: str) -> None:
        """Ask for the head now, to see whether that is allowed. `head` then needs no request."""
        self._peeked[resource, namespace] = self.head(resource, namespace)

    def page(self, resource: Resource, namespace: str = "", **query: Any) -> Object:
        """Return one page of a list, whose items are given their `apiVersion` and `kind`."""
        query = {key: value for key, value in query.items() if value}
        limit = min(query.get("limit", PAGE_SIZE), self._page_sizes.get(resource, PAGE_SIZE))
        seconds = QUICK_SECONDS if query.get("limit") == 1 else SLOW_SECONDS
        path = resource.path(namespace)
        try:
            max_bytes = MAX_PAGE_BYTES if limit > 1 else MAX_REPLY_BYTES
            body = self._read(path, {**query, "limit": limit}, seconds, max_bytes)
        except errors.TooLarge:
            if limit == 1:
                raise
            self._page_sizes[resource] = max(1, limit // 8)
            return self.page(resource, namespace, **query)
        page = decode_object(body, path)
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

    def shared_pages(self, resource: Resource) -> list[Object]:
        """Return a short list that several sources need. A visit asks for it only once."""
        return self.session.once.get(resource, lambda: list(self.pages(resource)))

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
        self._check_deadline()
        step_aside()
        with ExitStack() as stack:
            with waiting():
                stack.enter_context(self.session.watch_places)
                began = time.monotonic()
                response = stack.enter_context(self.session.open(path, query, SLOW_SECONDS))
                chunks = response.stream(2**16, decode_content=True)
                chunk, waited = next(chunks, b""), time.monotonic() - began
            rest, is_empty = b"", True
            while chunk:
                *lines, rest = (rest + chunk).split(b"\n")
                for line in filter(bytes.strip, lines):
                    is_empty = False
                    yield self._checked(decode_object(line, path), path)
                if len(rest) > MAX_LINE_BYTES:
                    raise errors.PollError(f"The watch of {resource} sent an endless line.")
                with waiting():
                    chunk, waited = next(chunks, b""), time.monotonic() - began
        if rest.strip():
            raise errors.PollError(f"The watch of {resource} was cut short.")
        if is_empty and waited < 0.9 * WATCH_SECONDS:
            # Only a watch that ran its course shows that nothing has changed.
            raise errors.Expired(f"The watch of {resource} ended at once.")

    def _checked(self, line: Object, path: str) -> Object:
        if line.get("type") == "ERROR":
            message = self.session.connection.redact(text_at(line, "object", "message"))
            code = dig(line, "object", "code")
            raise transport.error_for(code if isinstance(code, int) else 500, message, path)
        if not text_at(line, "object", "metadata", "resourceVersion"):
            raise errors.PollError(f"GET {path} gave something other than a watch.")
        return line

    def _read(self, path: str, query: dict[str, object], seconds: float, max_bytes: int) -> bytes:
        self._check_deadline()
        return self.session.read(path, query, seconds, max_bytes)

    def _check_deadline(self) -> None:
        """A request that begins in time may finish, so a poll can end that much late."""
        if self.out_of_time:
            raise errors.OutOfTime("The poll ran out of time.")
