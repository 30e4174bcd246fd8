"""This tells from a file's first bytes what format it is in, and whether it is worth parsing."""

import re

from collectors.files.streams import HEAD

NOT_OBJECTS = "not Kubernetes objects (as from kubectl get -o json) or an audit log"
_EMPTY, _POD_LOG = "empty", "pods and their logs aren't used"
# Any must-gather has such files. The other reasons tell the user what to do differently.
ROUTINE_REASONS = (NOT_OBJECTS, _EMPTY, _POD_LOG)

# A terminal or `2>&1` puts such lines among the output: a prompt, a warning, a client's log line.
_TERMINAL_LINES = re.compile(rb"(?:(?:\$ |Warning: |[IWE]\d{4} ).*\n)*")
_JSON = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[{\]])')
_JSON_KEY = re.compile(rb'"(?:apiVersion|kind|items|metadata)"\s*:')
_JSON_ITEMS = re.compile(rb'"items"\s*:\s*\[')
_YAML = re.compile(rb"(?:[ \t\r]*(?:#.*)?\n)*+ *(?:---|%YAML|[{\[]|(?:- +)?[\w\"']+:\s)")
_YAML_KEY = re.compile(rb"^[ {\"'-]{0,20}(?:apiVersion|kind|items)[\"']? ?:", re.MULTILINE)
_OTHER_FORMATS = {
    re.compile(rb"\s*\Z"): _EMPTY,
    re.compile(rb"\s*(?:NAMESPACE|NAME|LAST ?SEEN)(?: {2,}|\t)[A-Z]"): (
        "kubectl's table output, which leaves out most fields; save it with -o json"
    ),
    re.compile(rb"\s*```"): "Markdown; take out the lines with ```",
    re.compile(rb"\s*Name: {2,}"): "the output of kubectl describe; use kubectl get -o json",
    re.compile(rb"\s*(?:No resources found|error: |Error from server)"): (
        "a message from kubectl, and no objects"
    ),
    re.compile(rb"==== START logs for "): _POD_LOG,
}
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")


def reason_not_to_parse(name: str, head: bytes) -> str:
    """Return why a file that begins like this isn't worth parsing, or "" if it is."""
    start = head[len(terminal_lines_before(head)) :]
    for pattern, reason in _OTHER_FORMATS.items():
        if pattern.match(start):
            return reason
    if _JSON_KEY.search(start) and (is_json(start) or is_json_lines(start)):
        return ""
    if _YAML.match(start) and _YAML_KEY.search(start):
        return ""
    # A small file is cheap to try, and if it is broken its owner will want to know the line.
    if name.lower().endswith(_SUFFIXES) and len(head) < HEAD and b"\0" not in head:
        return ""
    return NOT_OBJECTS


def has_object_keys(head: bytes) -> bool:
    return bool(_JSON_KEY.search(head) or _YAML_KEY.search(head))


def terminal_lines_before(text: bytes) -> bytes:
    return _TERMINAL_LINES.match(text)[0]  # type: ignore[index]


def is_json(head: bytes) -> bool:
    return bool(_JSON.match(head))


def is_json_lines(head: bytes) -> bool:
    """Most whole lines must be objects. A first line too long to see must not be a List."""
    lines = [line.rstrip() for line in head.split(b"\n")[:-1] if line.strip()]
    if not lines and len(head) > HEAD // 2:
        return head.startswith(b'{"') and not _JSON_ITEMS.search(head)
    whole = sum(line.startswith(b'{"') and line.endswith(b"}") for line in lines)
    return whole > 0 and whole * 2 >= len(lines)
