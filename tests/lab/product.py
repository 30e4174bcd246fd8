"""Watchkeeper as its users run it: real processes, with a data folder of their own."""

import os
import subprocess
import sys
from contextlib import contextmanager
from functools import cached_property
from http.cookies import SimpleCookie
from pathlib import Path

import urllib3

from tests.lab import http
from tests.lab.migrated import FILE_NAME, copy_migrated_database
from tests.lab.processes import Process, free_port

PASSWORD = "a-password-for-the-lab"


class Product:
    """The first command finds a migrated database, unless the product is `pristine`.

    One with a DATABASE_URL always runs its own migrations.
    """

    def __init__(self, folder, program=None, pristine=False, **environment):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.pristine = folder, pristine
        self.program = program or Path(sys.executable).with_name("watchkeeper")
        self.environment = {
            **{name: value for name, value in os.environ.items() if "DJANGO" not in name},
            "PYTHONDONTWRITEBYTECODE": "",  # an installed program isn't compiled at every start
            "WATCHKEEPER_DATA": str(folder / "data"),
            "WATCHKEEPER_ADMIN_PASSWORD": PASSWORD,
            **environment,
        }

    def _provide_database(self):
        data = Path(self.environment["WATCHKEEPER_DATA"])
        if not (self.pristine or self.environment.get("DATABASE_URL") or data.exists()):
            data.mkdir(mode=0o700, parents=True)
            copy_migrated_database(data / FILE_NAME)

    def run(self, *arguments, code=0, **options):
        self._provide_database()
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            **{"capture_output": True, "text": True, "timeout": 600, **options},
            env=self.environment,
            cwd=self.folder,
        )
        assert done.returncode == code, f"{done.stdout}\n{done.stderr}"[-3000:]
        return done

    @contextmanager
    def serving(self, *arguments):
        self._provide_database()
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [self.program, "serve", "--port", port, *arguments]
        server = Process(command, self.folder / "serve.log", env=self.environment, cwd=self.folder)
        try:
            server.wait_until(self.is_up)
            yield server
        finally:
            server.stop()

    def is_up(self):
        try:
            return http.request("GET", f"{self.url}/healthz", retries=False).status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def sign_in(self):
        """Return the admin's Cookie header."""
        csrf = _cookies(http.request("GET", f"{self.url}/login/"))["csrftoken"].value
        answer = http.request(
            "POST",
            f"{self.url}/login/",
            fields={"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": csrf},
            headers={"Cookie": f"csrftoken={csrf}"},
            redirect=False,
        )
        return {"Cookie": f"sessionid={_cookies(answer)['sessionid'].value}"}

    @cached_property
    def token(self):
        return self.run("token", "admin").stdout.strip()

    def items(self, route, **params):
        """Return every item of an API list, across its pages."""
        headers, items = {"Authorization": f"Bearer {self.token}"}, []
        while True:
            response = http.request(
                "GET",
                f"{self.url}/api/v1/{route}",
                fields={"limit": 1000, **params},
                headers=headers,
            )
            assert response.status == 200, response.data
            items += response.json()["items"]
            if not (cursor := response.json()["next"]):
                return items
            params["cursor"] = cursor


def _cookies(response):
    return SimpleCookie("; ".join(response.headers.getlist("Set-Cookie")))
