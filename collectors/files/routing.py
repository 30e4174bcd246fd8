"""This finds the subjects that want an object, by its group and kind."""

import re
from collections import defaultdict
from collections.abc import Iterable

from collectors.formats.decoding import Object, text_at
from collectors.subjects.file_kinds import ANY_KIND, FileKind

# A route holds each registration that an object is to be stored by.
Route = tuple[FileKind, ...]

_SELF_LINK = re.compile(r"/apis?/((?:[^/]+/)?v\d\w*)/(?:namespaces/[^/]+/)?([^/]+)/[^/]+")


class Unwanted(Exception):
    """No subject wants the object. The message says why."""


class Mistaken(Unwanted):
    """The object was probably saved in place of those that were meant."""


class Router:
    def __init__(self, kinds: Iterable[FileKind]) -> None:
        self.kinds = list(kinds)
        self.claims: dict[tuple[str, str], Route] = defaultdict(tuple)
        for kind in self.kinds:
            self.claims[kind.group, kind.kind] += (kind,)

    def route(self, item: Object) -> Route:
        """Return the route, after filling in a missing `apiVersion` and `kind` if possible."""
        if not (text_at(item, "kind") and text_at(item, "apiVersion")):
            self._identify(item)
        group, name = item["apiVersion"].rpartition("/")[0], item["kind"]
        if (group, name) == ("", "Secret"):
            raise Unwanted("Secrets are never stored")
        if (group, name) == ("", "Status"):
            raise Mistaken(f"an error from the API server ({text_at(item, 'reason')})")
        if (group, name) == ("meta.k8s.io", "Table"):
            raise Mistaken("a table, which leaves out most fields; save it with -o json")
        namespace = text_at(item, "metadata", "namespace")
        claims = self.claims.get((group, name), ()) + self.claims.get((group, ANY_KIND), ())
        route = tuple(
            kind for kind in claims if not kind.namespaces or namespace in kind.namespaces
        )
        if claims and not route:
            raise Unwanted(f"{name} isn't used from that namespace")
        if not route:
            raise Unwanted(f"{name} ({item['apiVersion']}) isn't used")
        return route

    def kinds_listed_by(self, api_version: str, list_kind: str) -> Route:
        """Return the registrations for the items of a typed list, such as a NodeList."""
        return self.claims.get((api_version.rpartition("/")[0], list_kind.removesuffix("List")), ())

    def _identify(self, item: Object) -> None:
        """Insights archives and `jq '.items[]'` save objects without their kind."""
        link = _SELF_LINK.fullmatch(text_at(item, "metadata", "selfLink"))
        version = text_at(item, "apiVersion") or (link[1] if link else "")
        for kind in self.kinds:
            if kind.kind == ANY_KIND or text_at(item, "kind") not in ("", kind.kind):
                continue
            if version and version.rpartition("/")[0] != kind.group:
                continue
            if (link[2] == kind.plural) if link else kind.resembles(item):
                item["kind"] = kind.kind
                item["apiVersion"] = version or f"{kind.group}/v1".lstrip("/")
                return
        raise Unwanted("no apiVersion and kind to tell what it is")
