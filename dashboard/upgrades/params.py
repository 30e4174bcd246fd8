"""These parameters choose a destination and some clusters, on the pages and in the API."""

from typing import Annotated

from django.utils.http import urlencode
from pydantic import AfterValidator, Field

from collectors.removals.models import NEXT_RELEASE
from collectors.upgrades.route import Destination, parse_destination
from dashboard.web.params import Params


def _as_release(text: str) -> str:
    return str(parse_destination(text))


ReleaseName = Annotated[str, AfterValidator(_as_release)]


class DestinationParams(Params):
    target: ReleaseName | None = Field(
        None, description="A minor (1.35, 4.20) or a patch (4.16.32). By default, the next minor."
    )

    @property
    def destination(self) -> Destination | None:
        return parse_destination(self.target) if self.target else None

    @property
    def position(self) -> int:
        return self.destination.position if self.destination else NEXT_RELEASE

    @property
    def keep_target(self) -> str:
        """Return the query string that carries the target to another page."""
        return f"?{urlencode({'target': self.target})}" if self.target else ""
