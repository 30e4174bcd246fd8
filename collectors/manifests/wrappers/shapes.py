"""These functions recognize objects by their shape, in fields that may hold anything."""

import re
from collections.abc import Iterator
from typing import Any

from collectors.formats.decoding import text_at
from collectors.manifests.fields import FieldPath

_FIRST_INDENT = re.compile(r"(?m)^( *)(?!#|---|\{\{)\S")


def is_object_text(text: str) -> bool:
    """Say whether this text is YAML with an apiVersion and a kind at its top, or JSON with both."""
    first = _FIRST_INDENT.search(text)
    if first is None:
        return False
    start = r"[{,]\s*" if first[0][-1] in "{[" else f"(?m)^ {{{len(first[1])}}}"
    return all(re.search(rf"""{start}["']?{key}["']? *:""", text) for key in ("apiVersion", "kind"))


def objects_under(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any]]:
    """Yield the outermost objects at any depth, whether they are mappings or text."""
    if is_object_text(value) if isinstance(value, str) else _is_object(value):
        yield path, value
    elif isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from objects_under(child, (*path, step))


def _is_object(value: Any) -> bool:
    """A reference to an object has an apiVersion and a kind too, but no metadata."""
    kind = text_at(value, "kind")
    has_type = bool(kind and text_at(value, "apiVersion"))
    return has_type and ("metadata" in value or kind == "KubeletConfiguration")
