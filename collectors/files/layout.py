"""This tells what a file holds from its path in a must-gather or an Insights archive."""

import re
from datetime import datetime
from typing import NamedTuple

from collectors.formats.decoding import parse_time
from collectors.subjects import registry
from collectors.subjects.file_kinds import ANY_KIND, FileKind

# The older groups have no dot. Any other folder there is somebody's own, and is read by content.
_RESOURCE = re.compile(
    r"(?:^|/)(?:namespaces/(?P<namespace>[^/]+)|cluster-scoped-resources)"
    r"/(?P<group>core|apps|autoscaling|batch|extensions|policy|[a-z0-9-]+(?:\.[a-z0-9-]+)+)"
    r"/(?P<plural>[a-z0-9]+)(?:/(?P<name>[^/]+))?\.yaml$"
)
_SKIPPED_PATHS = {
    re.compile(r"(?:^|/)namespaces/[^/]+/pods/[^/]+/(?:[^/]+\.yaml$|[^/]+/[^/]+/logs/)"): (
        "pods and their logs aren't used"
    ),
    re.compile(r"-sha256-[0-9a-f]{64}/version$"): "must-gather's own version isn't used",
    re.compile(r"(?:^|/)insights-data/insights-[\d-]+\.tar\.gz$"): (
        "an Insights archive from before the must-gather"
    ),
    re.compile(
        r"(?:^|/)config/configmaps/(?:openshift|kube)-[^/]+/[^/]+/(?!configmap\.json)[^/]+$"
    ): ("the value of a ConfigMap's key"),
}
# Go prints a time like this: 2021-09-14 16:43:44.051395446 +0200 CEST m=+1.404430641
_GO_TIME = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.\d+)? ([-+]\d{4})")


class ResourcePath(NamedTuple):
    """The parts of the path of a must-gather's file of objects. A file with a list has no name."""

    namespace: str
    group: str
    plural: str
    name: str

    @property
    def file_kinds(self) -> list[FileKind]:
        return [
            kind
            for kind in registry.file_kinds
            if kind.group == self.group
            and kind.plural in (self.plural, ANY_KIND)
            and (not kind.namespaces or self.namespace in kind.namespaces)
        ]


def resource_path(path: str) -> ResourcePath | None:
    if not (match := _RESOURCE.search(path)):
        return None
    parts = ResourcePath(*match.groups(""))
    return parts._replace(group="") if parts.group == "core" else parts


def reason_to_skip(path: str) -> str:
    """Return why the file at this path needn't be opened, or "" if it must be."""
    for pattern, reason in _SKIPPED_PATHS.items():
        if pattern.search(path):
            return reason
    if not (resource := resource_path(path)):
        return ""
    if (resource.group, resource.plural) == ("", "secrets"):
        return "Secrets are never read"
    return "" if resource.file_kinds else "resources that aren't used"


def short_name(path: str) -> str:
    """Return the end of a path that is the same in every capture, however that is packed."""
    match = _RESOURCE.search(path)
    return match[0].lstrip("/") if match else path.rpartition("/")[2]


def gather_time(head: bytes) -> datetime | None:
    """Return when gathering began, which is the first line of a `timestamp` file."""
    line = head.decode(errors="replace").strip().partition("\n")[0].strip()
    match = _GO_TIME.match(line)
    return parse_time("{}T{}{}".format(*match.groups()) if match else line)
