"""These model fields are compact, and sort alike on SQLite and PostgreSQL."""

from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
# A time that is stored as this never comes.
NEVER = datetime(9999, 1, 1, tzinfo=UTC)
_Set = TypeVar("_Set", contravariant=True)
_Get = TypeVar("_Get", covariant=True)

if TYPE_CHECKING:
    # These are generic, so that django-stubs can add None to the types of a nullable column.
    _TimeField = models.DateTimeField
    _TextField = models.TextField[str, str]
    _SlugField = models.SlugField[str, str]
else:
    _TextField, _SlugField = models.TextField, models.SlugField

    class _TimeField(models.Field, Generic[_Set, _Get]): ...


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


def micros(column: str) -> models.Expression:
    """Read a time column as a number, which is quicker, and which the database can do sums with."""
    return models.ExpressionWrapper(models.F(column), models.BigIntegerField())


def digest(*parts: object) -> int:
    """Return a 64-bit stand-in for values that are too long to index."""
    joined = "\0".join(map(str, parts)).encode()
    return int.from_bytes(blake2b(joined, digest_size=8).digest(), signed=True)


class MomentField(_TimeField[_Set, _Get]):
    """A time, stored as microseconds since 1970: 8 bytes, where SQLite's text takes 26."""

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def from_db_value(self, value: int | None, *_: Any) -> datetime | None:
        return None if value is None else from_micros(value)

    def get_prep_value(self, value: Any) -> Any:
        return to_micros(value) if isinstance(value, datetime) else value


class _SortedByCodePoint:
    """Text sorts as it does on SQLite, whatever PostgreSQL's locale is."""

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        parameters = super().db_parameters(connection)  # type: ignore[misc]
        return {**parameters, "collation": "C" if connection.vendor == "postgresql" else None}


class NameField(_SortedByCodePoint, _TextField):
    pass


class NameSlugField(_SortedByCodePoint, _SlugField):
    pass
