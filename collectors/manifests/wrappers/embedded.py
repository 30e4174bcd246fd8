"""This parses the YAML or JSON in a string, and numbers it by the lines of the string's file."""

from dataclasses import replace

from collectors.formats.safeyaml import value_of
from collectors.manifests.fields import FieldPath
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import Reader
from collectors.manifests.wrappers.user_data import without_mime


def documents_at(holder: Manifest, path: FieldPath, text: str, reader: Reader) -> list[Manifest]:
    """Parse the text of the string at this path. Several documents are numbered like a list."""
    string = holder.node_at(path)
    lines = holder.lines.inside(string) if string else holder.lines
    nodes = list(reader.parse(without_mime(text).encode(), lines))
    paths = [(*path, index) for index in range(len(nodes))] if nodes[1:] else [path] * len(nodes)
    return [
        replace(holder.part(own_path, value_of(node)), node=node, lines=lines)
        for own_path, node in zip(paths, nodes, strict=True)
    ]
