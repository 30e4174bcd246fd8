"""These are the parameters of the routes that count events, which select as the explorer does."""

from typing import Annotated, Any

from pydantic import Field

from dashboard.events.filters import RANGES, EventScope, PageFilters
from dashboard.events.selection import Selection
from dashboard.web.choices import one_of
from dashboard.web.params import Time


class CountParams(EventScope):
    since: Time | None = Field(None, description="Count the occurrences at or after this.")
    until: Time | None = Field(None, description="Count the occurrences before this.")
    range: Annotated[str, one_of(RANGES, "Use")] | None = Field(
        None, description=f"One of {', '.join(RANGES)}, in place of `since` and `until`."
    )

    def selection(self, user: Any) -> Selection:
        filters = self.model_dump(include=set(CountParams.model_fields))
        return Selection.of(user, PageFilters(**filters))
