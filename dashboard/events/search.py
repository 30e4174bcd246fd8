"""This module finds a literal piece of text, in any letter case, through the trigram index."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import (
    BooleanField,
    Count,
    F,
    Func,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
)
from django.db.models.expressions import Combinable, RawSQL
from django.db.models.functions import Coalesce, Lower

from collectors.events.models import Text
from dashboard.events.counting import Listed
from dashboard.events.plan import Among, Condition, LookUp

_SEARCHED = Coalesce("folded", "body", output_field=TextField())
_TRIGRAMS = 24  # A few narrow it enough, and every candidate is rechecked.
_SAMPLE = 2000


class Contains(Func):
    """This matches a lower-case pattern in any case, without PostgreSQL's slow ILIKE."""

    output_field = BooleanField()
    template = "(%(expressions)s ESCAPE '\\')"
    arg_joiner = " LIKE "

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        """The columns' collation lowers only ASCII. The pattern's would undo some case folding."""
        text, pattern = self.get_source_expressions()
        return Contains(Lower(text), pattern).as_sql(compiler, connection)


class Search:
    """A search finds a term in messages and object names, and takes the events of `reasons` too."""

    def __init__(self, term: str, reasons: Sequence[str] = ()) -> None:
        self.term, self.reasons = term.casefold(), list(reasons)

    def condition(self, few: int, *, for_a_page: bool) -> Condition:
        in_text = self._in_text(few, for_a_page=for_a_page)
        if not self.reasons:
            return in_text
        lookups = [*in_text.lookups, Q(LookUp("reason", self.reasons))] if in_text.lookups else []
        return Condition(Q(reason__in=self.reasons) | in_text.test, lookups)

    def _in_text(self, few: int, *, for_a_page: bool) -> Condition:
        """A term in `few` texts or fewer is looked up. One in more is met soon by walking."""
        if found := self._look_up(few):
            return found
        names = self._texts().filter(is_name=True).values("body")
        in_name = Q(self._is_in(F("object"))) if self.term.isascii() else Q(object__in=names)
        if for_a_page:  # A page needn't know every text that matches.
            message = Text.objects.filter(pk=OuterRef("message")).values_list(_SEARCHED)
            return Condition(in_name | Q(self._is_in(Subquery(message))))
        return Condition(in_name | Q(message__in=self._texts().values("pk")))

    def _look_up(self, most: int) -> Condition | None:
        if self._estimate() > most:
            return None
        found = self._texts()[: 2 * most + 1].aggregate(
            messages=Listed("pk", filter=Q(is_name=False)),
            names=Listed("body", filter=Q(is_name=True)),
        )
        messages, names = found["messages"], found["names"]
        if len(messages) + len(names) > 2 * most:
            return None
        test = Q(Among("message", messages)) | Q(Among("object", names))
        return Condition(test, [Q(LookUp("message", messages)), Q(LookUp("object", names))])

    def _estimate(self) -> int:
        """Estimate how many texts have the term, as the index is slow to count a common one."""
        ids = Text.objects.values_list("pk", flat=True).order_by("pk")
        first, last = ids.first() or 0, ids.last() or 0
        step = 1 + (last - first) // _SAMPLE
        sample = Text.objects.filter(LookUp("pk", list(range(first, last + 1, step))))
        matches: int = sample.aggregate(n=Count("pk", filter=Q(self._is_in(_SEARCHED))))["n"]
        return step * matches

    def _texts(self) -> QuerySet[Text]:
        texts = Text.objects.filter(self._is_in(_SEARCHED))
        if connection.vendor != "sqlite" or len(self.term) < 3:
            return texts
        # Without positions in the index, FTS5 can only match single trigrams.
        starts = range(0, len(self.term) - 2, 1 + len(self.term) // _TRIGRAMS)
        trigrams = (self.term[start : start + 3].replace('"', '""') for start in starts)
        query = " ".join(f'"{trigram}"' for trigram in trigrams)
        return texts.filter(
            pk__in=RawSQL("SELECT rowid FROM events_search WHERE events_search MATCH %s", [query])
        )

    def _is_in(self, text: Combinable) -> Contains:
        return Contains(text, Value(f"%{connection.ops.prep_for_like_query(self.term)}%"))
