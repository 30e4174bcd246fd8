"""A node's user data is a script, nodeadm's config, or a MIME message with parts of each kind."""

import re
from collections.abc import Iterator
from textwrap import dedent

_IS_MIME = re.compile(r"\s*(?:MIME-Version|Content-Type):", re.IGNORECASE)
_NODEADM = re.compile(r"Content-Type:\s*application/node\.eks\.aws", re.IGNORECASE)
_BOUNDARY = re.compile(r"--(?!-\s*$)\S")
_NODE_CONFIG = re.compile(r"""kind["']?: *["']?NodeConfig\b""")
_YAML_START = re.compile(r"(?:\s|#(?!!).*|---)*+(?:\{|(?:apiVersion|kind|metadata|spec):)")


def has_node_config(text: str) -> bool:
    """Say whether nodeadm reads a NodeConfig here. One that a script writes doesn't count."""
    config = without_mime(text)
    return bool(_NODE_CONFIG.search(config) and _YAML_START.match(config))


def without_mime(text: str) -> str:
    """Turn a MIME message into YAML with the same lines, and leave any other text as it is."""
    if not _IS_MIME.match(text):
        return text
    return "\n".join(
        "---" if _BOUNDARY.match(line) else line * is_config for line, is_config in _lines(text)
    )


def scripts_in(text: str) -> str:
    """Return all of the user data that isn't nodeadm's config."""
    if not has_node_config(text):
        return text
    is_mime = _IS_MIME.match(text)
    return "\n".join(line for line, is_config in _lines(text) if is_mime and not is_config)


def _lines(message: str) -> Iterator[tuple[str, bool]]:
    """Yield each line of a MIME message, and whether it is in the body of a part for nodeadm."""
    is_for_nodeadm = is_in_body = False
    for line in dedent(message).split("\n"):
        if _BOUNDARY.match(line):
            is_for_nodeadm = is_in_body = False
        yield line, is_for_nodeadm and is_in_body
        is_for_nodeadm = is_for_nodeadm or (not is_in_body and bool(_NODEADM.match(line)))
        is_in_body = is_in_body or not line.strip()
