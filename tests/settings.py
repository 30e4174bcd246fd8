"""The tests' settings keep all data in a temporary folder, and start PostgreSQL if asked to."""

import atexit
import os
import shutil
import tempfile

from cryptography.fernet import Fernet

from tests.lab.postgres import Postgres

_data = tempfile.mkdtemp(prefix="watchkeeper-tests-")
atexit.register(shutil.rmtree, _data, ignore_errors=True)
for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(name, None)
LAB_POSTGRES = Postgres() if os.environ.get("WATCHKEEPER_TEST_DATABASE") == "postgresql" else None
if LAB_POSTGRES:
    atexit.register(LAB_POSTGRES.close)
    os.environ["DATABASE_URL"] = LAB_POSTGRES.url
os.environ.update(WATCHKEEPER_DATA=_data, KUBECONFIG=f"{_data}/no-kubeconfig")

from dashboard.settings import *  # noqa: E402, F403
from dashboard.settings import DATABASES  # noqa: E402

SECRET_KEY = "for the tests only"
ENCRYPTION_KEYS = [Fernet.generate_key().decode()]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client would first index all static files. A `Product` still does that.
WHITENOISE_AUTOREFRESH = True
if not os.environ.pop("DATABASE_URL", None):
    # On disk, so that locking and threads behave as they do for users.
    DATABASES["default"]["TEST"] = {"NAME": f"{_data}/test.sqlite3"}
    # Code that relies on the order of an unordered query then fails here, and not only at times.
    DATABASES["default"]["OPTIONS"]["init_command"] += ";PRAGMA reverse_unordered_selects=ON"
