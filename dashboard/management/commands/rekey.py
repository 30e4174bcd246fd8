"""`watchkeeper rekey` encrypts the stored credentials with a new key."""

from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.management import CommandError
from django.db import models, transaction

from collectors.clusters import vault
from collectors.clusters.models import Cluster
from collectors.formats.formatting import counted
from collectors.notifications.models import Rule
from dashboard.config import datafolder
from dashboard.management.base import DataCommand, one_at_a_time


class Command(DataCommand):
    help = (
        "Encrypt the stored credentials again: with the first of WATCHKEEPER_ENCRYPTION_KEYS, "
        "or else with a new key that replaces the data folder's."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        with one_at_a_time():
            # This proves that all can be read, before any key is touched.
            clusters, rules = _reseal()
            if settings.ENCRYPTION_KEYS:
                outcome = "Only the first of WATCHKEEPER_ENCRYPTION_KEYS is needed now."
            else:
                _replace_key_file()
                outcome = f"The new key is in {settings.ENCRYPTION_KEY_FILE}. Make a new backup."
        self.stdout.write(f"Encrypted the credentials of {counted(clusters, 'cluster')}.")
        if rules:
            self.stdout.write(
                f"Encrypted the destinations of {counted(rules, 'notification rule')}."
            )
        self.stdout.write(outcome)


def _replace_key_file() -> None:
    """If this is stopped at any point, the key file still decrypts every row."""
    new = Fernet.generate_key().decode()
    try:
        datafolder.replace(settings.ENCRYPTION_KEY_FILE, "\n".join([new, *vault.keys()]))
        _reseal()
        datafolder.replace(settings.ENCRYPTION_KEY_FILE, new)
    except OSError as error:
        raise CommandError(f"The key file can't be written: {error}") from None


@transaction.atomic
def _reseal() -> tuple[int, int]:
    return (
        _reseal_column(Cluster.objects.all(), "sealed_secrets"),
        _reseal_column(Rule.objects.all(), "sealed_destination"),
    )


def _reseal_column(table: models.QuerySet[Any], column: str) -> int:
    rows = list(table.exclude(**{column: ""}).select_for_update(no_key=True))
    for row in rows:
        try:
            sealed = vault.seal(vault.unseal(getattr(row, column)))
        except vault.VaultError as error:
            raise CommandError(f"{row}: {error} Nothing was changed.") from None
        table.filter(pk=row.pk).update(**{column: sealed})
    return len(rows)
