"""This is the entry point for running the dashboard under another WSGI server."""

import os

from django.core.wsgi import get_wsgi_application

from collectors.storage.database import enlarge_cache

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dashboard.settings")
application = get_wsgi_application()
enlarge_cache()
