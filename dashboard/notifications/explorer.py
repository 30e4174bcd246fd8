"""This reads and runs a rule's query on events, exactly as the explorer's page does."""

from datetime import datetime

from django.core.exceptions import TooManyFieldsSent
from django.db.models import QuerySet
from django.http import QueryDict

from collectors.events.models import Event
from dashboard.access.models import User
from dashboard.events.filters import PageFilters
from dashboard.events.selection import Selection
from dashboard.web.params import BadParameters

LONGEST = 4000
# These choose a time or a way of showing events, which mean nothing to a rule.
_NOT_FILTERS = ("range", "since", "until", "ongoing", "sort", "view", "format", "cursor")


class Explorer:
    def clean(self, query: str) -> str:
        if len(query) > LONGEST:
            raise ValueError(f"A query may have at most {LONGEST:,} characters.")
        start, mark, rest = query.strip().partition("?")
        is_address = "=" not in start and (bool(mark) or start.endswith("/"))
        try:
            given = QueryDict(rest if is_address else query.strip(), mutable=True)
            for name in _NOT_FILTERS:
                given.pop(name, None)
            PageFilters.read(given)
        except TooManyFieldsSent:
            raise ValueError("The query has too many parameters.") from None
        except BadParameters as error:
            reasons = (f"{name}: {reason}" for name, reason in error.messages.items())
            raise ValueError(" ".join(reasons)) from None
        for name, values in list(given.lists()):
            given.setlist(name, [value for value in values if value])
        return given.urlencode(safe=":/")

    def find(self, query: str, since: datetime) -> QuerySet[Event]:
        filters = PageFilters.read(QueryDict(query)).model_copy(update={"since": since})
        try:
            return Selection.of(User(is_superuser=True), filters).events_to_count()
        except BadParameters:  # No stored event has the query's pattern at present.
            return Event.objects.none()
