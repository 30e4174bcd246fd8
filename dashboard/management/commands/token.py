from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from dashboard.access.models import Token, User
from dashboard.management.base import DataCommand


class Command(DataCommand):
    help = "Print a new API token. It has its user's rights, and is revoked in the admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")

    def handle(self, *args: Any, user: str, **options: Any) -> None:
        owner = User.objects.filter(username=user, is_active=True).first()
        if owner is None:
            raise CommandError(f"There is no active user named {user!r}.")
        self.stdout.write(Token.issue(owner))
