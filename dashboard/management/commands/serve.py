"""`watchkeeper serve` runs the web server, and by default a worker beside it."""

import os
import secrets
import signal
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application
from django.db import connection

from collectors.samples import loading as samples
from collectors.storage.database import enlarge_cache
from dashboard.access.models import User
from dashboard.management.base import DataCommand
from dashboard.management.declared import register_declared
from dashboard.server.listener import listening_on
from dashboard.server.supervisor import supervised_worker


def port_number(text: str) -> int:
    if not text.isdecimal() or int(text) > 65_535:
        raise ArgumentTypeError("a port is a number up to 65535")
    return int(text)


class Command(DataCommand):
    help = "Run the dashboard, with a worker that polls the clusters."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on")
        parser.add_argument("--port", type=port_number, default=8000)
        parser.add_argument(
            "--no-worker", action="store_true", help="leave polling to separate Celery processes"
        )
        parser.add_argument("--sample", action="store_true", help="add generated sample clusters")

    def handle(self, *args: Any, host: str, port: int, no_worker: bool, **options: Any) -> None:
        address = f"[{host}]" if ":" in host else host
        if not (settings.URL or "WATCHKEEPER_ALLOWED_HOSTS" in os.environ):
            settings.ALLOWED_HOSTS += ["*" if host in ("0.0.0.0", "::") else address]
        try:
            server = listening_on(f"{address}:{port}", get_wsgi_application())
        except (OSError, ValueError) as error:
            raise CommandError(f"Can't listen on {address}:{port}: {error}") from None
        if settings.DECLARED_KUBECONFIG:
            register_declared(settings.DECLARED_KUBECONFIG)
        if options["sample"]:
            samples.load()
        self.give_admin_a_password()
        self.stdout.write(
            f"Watchkeeper is at http://{address}:{port}/ (data in {settings.DATA_DIR})"
        )
        self.stdout.flush()
        connection.close()  # this thread makes no more queries
        enlarge_cache()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with nullcontext() if no_worker else supervised_worker():
            server.run()

    def give_admin_a_password(self) -> None:
        admin = User.objects.filter(username="admin", last_login=None).first()
        if admin and not admin.has_usable_password():
            password = settings.ADMIN_PASSWORD or secrets.token_urlsafe(15)
            admin.set_password(password)
            admin.save()
            if not settings.ADMIN_PASSWORD:
                self.stdout.write(f"Sign in as admin, with the password: {password}")
                self.stdout.write(
                    "It is shown only once. `watchkeeper changepassword admin` sets another."
                )
