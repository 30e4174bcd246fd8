"""A trigram index over the texts, in each database's own way.

PostgreSQL is also told which columns go together, or it would expect a BackOff to be Normal as often
as any other event, and walk a whole index in search of one.

On SQLite, a migration that rebuilds events_text drops these triggers, and must create them again.
"""

from typing import Any

from django.db import migrations

STATEMENTS = {
    "sqlite": [
        """CREATE VIRTUAL TABLE events_search
           USING fts5(body, content='', tokenize='trigram', detail=none, columnsize=0)""",
        """CREATE TRIGGER events_search_add AFTER INSERT ON events_text BEGIN
             INSERT INTO events_search (rowid, body)
             VALUES (new.id, coalesce(new.folded, new.body));
           END""",
        """CREATE TRIGGER events_search_remove AFTER DELETE ON events_text BEGIN
             INSERT INTO events_search (events_search, rowid, body)
             VALUES ('delete', old.id, coalesce(old.folded, old.body));
           END""",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        """CREATE INDEX events_search ON events_text
           USING gin (lower(coalesce(folded, body)) gin_trgm_ops)""",
        "CREATE STATISTICS events_alike (mcv) ON type, reason, kind, source FROM events_event",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("events", "0001_initial")]
    operations = [migrations.RunPython(create)]
