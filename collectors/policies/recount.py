"""This module marks stored templates as changed, so that their rollups are counted again."""

from datetime import datetime

from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce, Least

from collectors.fields import MomentField
from collectors.policies.models import Template


def note_change(templates: QuerySet[Template], since: datetime, **columns: object) -> int:
    """Do what `Template.note_change` does, in the database, and set any other columns given."""
    time = Value(since, MomentField())
    return templates.update(changed_since=Least(Coalesce("changed_since", time), time), **columns)
