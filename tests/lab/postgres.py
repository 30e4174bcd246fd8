"""A real PostgreSQL, with a locale that doesn't sort by code point, as most installs have."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

from tests.lab.processes import Process, free_port
from tests.lab.programs import program


class Postgres:
    def __init__(self, folder=None, flags=()):
        """A folder may hold the data of an earlier run."""
        self.folder = folder or Path(tempfile.mkdtemp(prefix="watchkeeper-postgres-"))
        self.folder.mkdir(parents=True, exist_ok=True)
        port = free_port()
        self.url = f"postgres://lab@127.0.0.1:{port}/postgres"
        self.bin = program("postgresql", "postgres").parent
        options = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL won't run as root
            shutil.chown(self.folder, "nobody")
            options["user"] = "nobody"
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        create = [self.bin / "initdb", "-D", "data", "-U", "lab", "-A", "trust", "--no-sync"]
        if not (self.folder / "data").exists():
            subprocess.run([*create, *locale], check=True, stdout=subprocess.DEVNULL, **options)
        listen = ["-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        command = [self.bin / "postgres", "-D", "data", *listen, *flags]
        self.process = Process(command, self.folder / "postgres.log", **options)
        self.wait_until_ready()

    def wait_until_ready(self):
        probe = [self.bin / "pg_isready", "-q", "-d", self.url]
        self.process.wait_until(lambda: subprocess.run(probe).returncode == 0)

    def create_database(self, name=None):
        """Return the URL of a new, empty database."""
        name = name or f"lab_{uuid.uuid4().hex}"
        subprocess.run([self.bin / "createdb", f"--maintenance-db={self.url}", name], check=True)
        return self.url.removesuffix("postgres") + name

    def stop(self):
        self.process.child.send_signal(signal.SIGQUIT)
        self.process.child.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)
