"""An `Api` names one version of one resource."""

from functools import lru_cache
from typing import NamedTuple


class Api(NamedTuple):
    resource: str
    version: str
    group: str = ""

    def __str__(self) -> str:
        """Spell it as APIRequestCount does: `cronjobs.v1beta1.batch`, or `pods.v1` in the core."""
        return ".".join(filter(None, self))

    @classmethod
    @lru_cache(maxsize=1024)
    def named(cls, name: str) -> "Api":
        resource, _, rest = name.partition(".")
        version, _, group = rest.partition(".")
        return cls(resource, version, group)

    @classmethod
    def of(cls, resource: str, api_version: str) -> "Api":
        group, _, version = api_version.rpartition("/")
        return cls(resource, version, group)

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def is_alpha(self) -> bool:
        return "alpha" in self.version

    @property
    def is_stable(self) -> bool:
        return not self.is_alpha and "beta" not in self.version
