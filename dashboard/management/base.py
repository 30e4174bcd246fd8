"""A command that needs the database first migrates it and creates the rows that must exist."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib.auth.models import Group, Permission
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from collectors.clusters.models import Cluster, Heartbeat, Upkeep
from collectors.findings.models import Assessor
from collectors.notifications.models import Rule
from dashboard.access.models import User
from dashboard.config import datafolder

_MIGRATION_LOCK = 0x57_4B_4D_47


class DataCommand(BaseCommand):
    """A command of this class prepares the database before it runs."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            prepare()
            return super().execute(*args, **options)
        except OperationalError as error:
            raise CommandError(f"The database can't be used: {error}") from None


def prepare() -> None:
    with one_at_a_time():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        Cluster.objects.all().add_sources()
        # A new key beside old secrets would hide that their own key is lost.
        has_secrets = Cluster.objects.exclude(sealed_secrets="").exists() or Rule.objects.exists()
        if not settings.ENCRYPTION_KEYS and not has_secrets:
            datafolder.write_once(settings.ENCRYPTION_KEY_FILE, Fernet.generate_key().decode())
        for job in (Upkeep, Heartbeat, Assessor):
            job._default_manager.get_or_create(pk=1)
        if not User.objects.exists():
            # If no password is given, the admin has none until `serve` makes one and shows it.
            User.objects.create_superuser("admin", password=settings.ADMIN_PASSWORD or None)
            operators, _ = Group.objects.get_or_create(name="operators")
            operators.permissions.add(Permission.objects.get(codename="operate"))


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Hold a lock that every process with this database shares."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
    else:
        with (settings.DATA_DIR / "prepare.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
