"""Django's settings are read from the environment, with one module here for each topic.

docs/reference.md lists the variables. Importing the settings writes nothing to disk.
"""

from pathlib import Path

import django_stubs_ext

from dashboard.settings.accounts import *
from dashboard.settings.collection import *
from dashboard.settings.database import *
from dashboard.settings.logs import *
from dashboard.settings.pages import *
from dashboard.settings.security import *
from dashboard.settings.workers import *

django_stubs_ext.monkeypatch()  # lets ModelAdmin and the like take type arguments

DEBUG = False
TIME_ZONE = "UTC"
USE_I18N = False

_COLLECTORS = Path(__file__).resolve().parents[2] / "collectors"

INSTALLED_APPS = [
    "dashboard",
    *(f"collectors.{file.parent.name}" for file in sorted(_COLLECTORS.glob("*/apps.py"))),
    "django.contrib.admin.apps.SimpleAdminConfig",  # urls.py fills it, so commands start sooner
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "template_partials",
]
