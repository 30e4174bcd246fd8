"""What a path in a must-gather or an `oc adm inspect` tree says about its file."""

import re
from datetime import datetime

from collectors.formats.decoding import parse_time
from collectors.subjects import registry
from collectors.subjects.file_kinds import ANY_KIND

# The older groups have no dot. Any other folder there is somebody's own, and is read by content.
_RESOURCE = re.compile(
    r"(?:^|/)(?:namespaces/(?P<namespace>[^/]+)|cluster-scoped-resources)"
    r"/(?P<group>core|apps|autoscaling|batch|extensions|policy|[a-z0-9-]+(?:\.[a-z0-9-]+)+)"
    r"/(?P<plural>[a-z0-9]+)(?:/[^/]+)?\.yaml$"
)
_POD = re.compile(r"(?:^|/)namespaces/[^/]+/pods/[^/]+/(?:[^/]+\.yaml$|[^/]+/[^/]+/logs/)")
_GATHERER = re.compile(r"-sha256-[0-9a-f]{64}/version$")
# Go's own way of printing a time: 2021-09-14 16:43:44.051395446 +0200 CEST m=+1.404430641
_GO_TIME = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.\d+)? ([-+]\d{4})")


def unwanted(path: str) -> str:
    """Why the file at this path needn't be opened, or "" if it must be."""
    if _POD.search(path):
        return "pods and their logs aren't used"
    if _GATHERER.search(path):
        return "must-gather's own version isn't used"
    match = _RESOURCE.search(path)
    if not match:
        return ""
    group = "" if match["group"] == "core" else match["group"]
    if (group, match["plural"]) == ("", "secrets"):
        return "Secrets are never read"
    wanted = any(
        kind.group == group
        and kind.plural in (match["plural"], ANY_KIND)
        and (not kind.namespaces or match["namespace"] in kind.namespaces)
        for kind in registry.file_kinds
    )
    return "" if wanted else "resources that aren't used"


def is_resource(path: str) -> bool:
    return bool(_RESOURCE.search(path))


def gather_time(head: bytes) -> datetime | None:
    """When gathering began: the first line of a `timestamp` file."""
    line = head.decode(errors="replace").strip().partition("\n")[0].strip()
    match = _GO_TIME.match(line)
    return parse_time("{}T{}{}".format(*match.groups()) if match else line)
