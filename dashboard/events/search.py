"""Finding a literal piece of text, in any letter case, through the trigram index."""

from typing import Any

from django.db import connection
from django.db.models import BooleanField, Exists, F, Func, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce
from django.utils.functional import cached_property

from collectors.bulk import one_of
from collectors.events.models import Text
from collectors.events.parse import MAX_NAME

_SEARCHED = Coalesce("folded", "body", output_field=TextField())
RARE = 10_000  # texts; a term in fewer is looked up, and one in more is met soon by walking
_TRIGRAMS = 24  # a few narrow it enough, and every candidate is rechecked


class Contains(Func):
    """Django's `icontains` wraps PostgreSQL's column in UPPER(), which the index can't serve."""

    output_field = BooleanField()
    template = "(%(expressions)s ESCAPE '\\')"
    arg_joiner = " LIKE "

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, arg_joiner=" ILIKE ", **extra)


class Among(Func):
    """`__in`, for thousands of values."""

    output_field = BooleanField()

    def __init__(self, column: str, values: list[int] | list[str]) -> None:
        super().__init__(column)
        self.values = values

    def as_sql(self, compiler: Any, *args: Any, **extra: Any) -> Any:
        column, _ = compiler.compile(self.get_source_expressions()[0])
        test, parameters = one_of(self.values)
        return f"{column} {test}", parameters


class Search:
    def __init__(self, term: str) -> None:
        self.term = term.casefold()

    def condition(self, *, few_rows: bool) -> Q:
        """`few_rows` is for a page of the table, which needn't know every text that matches."""
        if (rare := self.rare_texts) is not None:
            names = [body for _, body in rare if len(body) <= MAX_NAME]
            return Q(Among("message", [pk for pk, _ in rare])) | Q(Among("object", names))
        texts = self._texts()
        in_name = (
            self._is_in(F("object")) if self.term.isascii() else Q(object__in=texts.values("body"))
        )
        if few_rows:
            message = Text.objects.filter(self._is_in(_SEARCHED), pk=OuterRef("message"))
            return Q(in_name) | Q(Exists(message))
        return Q(in_name) | Q(message__in=texts.values("pk"))

    @cached_property
    def rare_texts(self) -> list[tuple[int, str]] | None:
        found = list(self._texts().values_list("pk", "body")[: RARE + 1])
        return found if len(found) <= RARE else None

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

    def _is_in(self, text: F | Func) -> Contains:
        return Contains(text, Value(f"%{connection.ops.prep_for_like_query(self.term)}%"))
