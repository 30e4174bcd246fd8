"""`watchkeeper token` prints a new API token for a user."""

from argparse import ArgumentParser, ArgumentTypeError
from datetime import timedelta
from typing import Any

from django.core.management import CommandError
from django.utils import timezone

from dashboard.access.models import Token, User
from dashboard.management.base import DataCommand


def lifetime(days: str) -> timedelta:
    if not days.isdecimal() or not 1 <= int(days) <= 3650:
        raise ArgumentTypeError("give a whole number of days, from 1 to 3650")
    return timedelta(days=int(days))


class Command(DataCommand):
    help = "Print a new API token. It reads what its user may, and is revoked in the admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--days", type=lifetime, help="expire after this long; default: never")
        parser.add_argument(
            "--write", action="store_true", help="let it poll, upload and waive; needs an operator"
        )

    def handle(
        self, *args: Any, user: str, days: timedelta | None, write: bool, **options: Any
    ) -> None:
        owner = User.objects.filter(username=user, is_active=True).first()
        if owner is None:
            raise CommandError(f"There is no active user named {user!r}.")
        if write and not owner.is_operator:
            raise CommandError(f"{user} isn't an operator. Add them to the group `operators`.")
        expires_at = timezone.now() + days if days else None
        self.stdout.write(Token.issue(owner, expires_at, may_write=write))
