"""A resource is a kind of object that an API server serves. This module builds its URLs."""

from dataclasses import dataclass
from urllib.parse import quote


@dataclass(frozen=True)
class Resource:
    group: str
    version: str
    plural: str
    kind: str
    namespaced: bool

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}".rstrip(".")

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}".lstrip("/")

    def path(self, namespace: str = "", name: str = "") -> str:
        scope = ["namespaces", namespace] if namespace else []
        steps = [quote(step, safe="") for step in (*scope, self.plural, name) if step]
        return "/".join([group_path(self.group, self.version), *steps])


def group_path(group: str, version: str) -> str:
    return f"/apis/{quote(group, safe='')}/{quote(version, safe='')}" if group else "/api/v1"
