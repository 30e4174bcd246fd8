"""A node's user data may be a MIME message, in which only some parts are nodeadm's config."""

import re

_IS_MIME = re.compile(r"\s*(?:MIME-Version|Content-Type):", re.IGNORECASE)
_NODEADM = re.compile(r"Content-Type:\s*application/node\.eks\.aws", re.IGNORECASE)
_BOUNDARY = re.compile(r"--(?!-\s*$)\S")


def without_mime(text: str) -> str:
    """Turn a MIME message into YAML with the same lines, and leave any other text as it is."""
    if not _IS_MIME.match(text):
        return text
    lines, is_wanted, is_in_body = [], False, False
    for line in text.split("\n"):
        if _BOUNDARY.match(line):
            is_wanted = is_in_body = False
            lines.append("---")
            continue
        lines.append(line if is_wanted and is_in_body else "")
        is_wanted = is_wanted or (not is_in_body and bool(_NODEADM.match(line)))
        is_in_body = is_in_body or not line.strip()
    return "\n".join(lines)
