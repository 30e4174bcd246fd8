"""These parameters choose a target and some clusters, on the pages and in the API."""

from typing import Annotated

from django.utils.http import urlencode
from pydantic import AfterValidator, Field

from collectors.removals.models import NEXT_RELEASE
from collectors.removals.target import Target, parse_target
from dashboard.web.cluster_filter import ClusterParams
from dashboard.web.params import Params, Time

Search = Annotated[str, AfterValidator(str.strip), Field(max_length=200)]


def _as_minor(text: str) -> str:
    return str(parse_target(text))


class TargetParams(Params):
    target: Annotated[str, AfterValidator(_as_minor)] | None = Field(
        None, description="Kubernetes (1.26) or OpenShift (4.13). By default, the next minor."
    )

    @property
    def release(self) -> Target | None:
        return parse_target(self.target) if self.target else None

    @property
    def position(self) -> int:
        return self.release.position if self.release else NEXT_RELEASE

    @property
    def keep_target(self) -> str:
        """Return the query string that carries the target to another page."""
        return self.query_of("target")

    @property
    def keep_scope(self) -> str:
        """Return the query string that carries the target and the clusters to another tab."""
        return self.query_of("target", "cluster", "label")

    def query_of(self, *names: str) -> str:
        values = self.model_dump(mode="json", include=set(names), exclude_defaults=True)
        return f"?{urlencode(values, doseq=True)}" if values else ""


class FleetParams(TargetParams, ClusterParams):
    pass


class RangeParams(TargetParams):
    since: Time | None = None
    until: Time | None = None

    @property
    def is_zoomed(self) -> bool:
        return bool(self.since or self.until)

    @property
    def keep_range(self) -> str:
        return self.query_of("target", "since", "until")
