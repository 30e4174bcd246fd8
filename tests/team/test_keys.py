"""Backing up, restoring and changing the key, by the commands in docs/backup.md."""

import stat
import subprocess
from contextlib import closing
from io import StringIO

import pytest
from cryptography.fernet import Fernet
from django.core.management import CommandError, call_command

from collectors.clusters import vault
from collectors.clusters.models import Cluster
from dashboard.management.base import prepare
from dashboard.management.commands import rekey as rekey_command
from tests.events.fixtures import event
from tests.lab.postgres import Postgres
from tests.lab.product import Product

REGISTER = """
import sys
from collectors.clusters import models, vault
from dashboard.management.base import prepare
prepare()
url, token, authority = sys.stdin.read().split(maxsplit=2)
secrets = vault.seal({"token": token})
models.Cluster.objects.create(name="lab", url=url, ca_certificate=authority, sealed_secrets=secrets)
"""


def new_key():
    return Fernet.generate_key().decode()


@pytest.fixture
def key_file(settings, tmp_path, db):
    settings.ENCRYPTION_KEYS, settings.ENCRYPTION_KEY_FILE = [], tmp_path / "encryption.key"
    prepare()
    for name in "east", "west":
        Cluster.objects.create(name=name, sealed_secrets=vault.seal({"token": name}))
    return settings.ENCRYPTION_KEY_FILE


def rekey():
    call_command("rekey", stdout=StringIO())


def sealed():
    return list(Cluster.objects.values_list("sealed_secrets", flat=True))


def tokens():
    return [vault.unseal(each)["token"] for each in sealed()]


def test_rekey_replaces_the_data_folders_key(key_file):
    old = key_file.read_text()
    rekey()
    assert (tokens(), len(vault.keys())) == (["east", "west"], 1)
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    key_file.write_text(old)
    with pytest.raises(vault.VaultError):
        tokens()


def test_rekey_moves_to_the_first_key_of_the_environment(key_file, settings):
    settings.ENCRYPTION_KEYS = [new_key(), *vault.keys()]
    rekey()
    del settings.ENCRYPTION_KEYS[1:]
    assert tokens() == ["east", "west"]


def test_rekey_stopped_halfway_loses_nothing(key_file, monkeypatch):
    replace = rekey_command.datafolder.replace

    def replace_and_stop(*arguments):
        replace(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(rekey_command.datafolder, "replace", replace_and_stop)
    with pytest.raises(KeyboardInterrupt):
        rekey()
    assert tokens() == ["east", "west"]


@pytest.mark.parametrize(
    ("content", "said"),
    [(None, "key is missing"), ("short", "isn't 32 bytes"), (new_key(), "another key")],
    ids=["missing", "malformed", "wrong"],
)
def test_a_missing_or_wrong_key_is_a_clear_error_that_destroys_nothing(
    key_file, poll, content, said
):
    key, before = key_file.read_text(), sealed()
    key_file.write_text(content) if content else key_file.unlink()
    with pytest.raises(CommandError, match=f"east: .*{said}.*Nothing was changed"):
        rekey()
    assert said in poll(Cluster.objects.first(), "version").error
    assert (sealed(), key_file.read_text() if key_file.exists() else None) == (before, content)
    key_file.write_text(key)
    assert tokens() == ["east", "west"]


def fill(product, kube, name):
    kube.apply(event(name, message=f"Seen before the {name} backup"))
    given = f"{kube.url} {kube.reader_token} {kube.ca_file.read_text()}"
    product.run("shell", "-c", REGISTER, input=given)
    product.run("poll")
    kube.call("DELETE", f"/api/v1/namespaces/default/events/{name}")


def assert_restored(product, original, name):
    product.run("poll")  # which needs the stored token, and so the key
    product.token = original.token
    with product.serving("--no-worker"):
        assert [it["name"] for it in product.items("events", q=f"the {name} backup")] == [name]


def test_a_backup_of_a_running_server_is_a_data_folder(kube, tmp_path):
    product, restored = Product(tmp_path / "old"), Product(tmp_path / "new", pristine=True)
    backup, unused = restored.folder / "data", Product(tmp_path / "unused", pristine=True)
    assert "There is no database" in unused.run("backup", backup, code=1).stderr
    with product.serving("--no-worker"):
        fill(product, kube, "sqlite")
        product.token = product.run("token", "admin", "--days", "1").stdout.strip()
        product.items("clusters")  # an open connection keeps the newest rows in the WAL
        product.run("backup", backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o700
    assert "already exists" in product.run("backup", backup, code=1).stderr
    assert_restored(restored, product, "sqlite")


def test_a_dump_of_postgresql_is_restored_with_its_key(kube, tmp_path):
    with closing(Postgres()) as server:

        def run(name, *arguments):
            subprocess.run([server.bin / name, *arguments], check=True)

        def database(name):
            """Owned by a user who is no superuser, as on a managed service."""
            create = ["-c", f"CREATE USER {name}", "-c", f"CREATE DATABASE {name} OWNER {name}"]
            run("psql", server.url, *create)
            return server.url.replace("lab@", f"{name}@").removesuffix("postgres") + name

        old, new, dump = database("original"), database("restored"), tmp_path / "dump"
        keys = {"WATCHKEEPER_ENCRYPTION_KEYS": f"{new_key()}\n"}  # as a Secret made from a file
        product = Product(tmp_path / "old", DATABASE_URL=old, **keys)
        fill(product, kube, "postgresql")
        assert product.token
        run("pg_dump", "--format=custom", f"--file={dump}", old)
        run("pg_restore", "--no-owner", "--single-transaction", f"--dbname={new}", dump)
        assert_restored(Product(tmp_path / "new", DATABASE_URL=new, **keys), product, "postgresql")
