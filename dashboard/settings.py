"""Settings, from the environment. docs/configuration.md lists them. Importing writes nothing."""

from pathlib import Path

import django_stubs_ext
import environ
from csp.constants import NONE, SELF

from collectors.policies import episodes
from dashboard import datafolder

django_stubs_ext.monkeypatch()  # lets ModelAdmin and the like take type arguments
env = environ.Env()

# A wheel has templates/ and static/ inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DATA_DIR = datafolder.path()
SECRET_KEY = env.str("WATCHKEEPER_SECRET_KEY", "") or datafolder.secret_key()
ENCRYPTION_KEYS = env.list("WATCHKEEPER_ENCRYPTION_KEYS", default=[])
ENCRYPTION_KEY_FILE = DATA_DIR / "encryption.key"
ADMIN_PASSWORD = env.str("WATCHKEEPER_ADMIN_PASSWORD", "")
SERVICE_ACCOUNT_DIR = Path("/var/run/secrets/kubernetes.io/serviceaccount")
POLL_SECONDS = env.int("WATCHKEEPER_POLL_SECONDS", 120)
MAX_EVENTS = env.int("WATCHKEEPER_MAX_EVENTS", 5_000_000)
EPISODE_THRESHOLDS = episodes.thresholds_from(env.ENVIRON)

UPLOAD_DIR = Path(env.str("WATCHKEEPER_UPLOADS", "") or DATA_DIR / "uploads")
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

DEBUG = False
ALLOWED_HOSTS = env.list("WATCHKEEPER_ALLOWED_HOSTS", default=[".localhost", "127.0.0.1", "[::1]"])
ROOT_URLCONF = "dashboard.urls"
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "dashboard",
    "collectors.clusters",
    "collectors.events",
    "collectors.files",
    "collectors.kubelet",
    "collectors.policies",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",
    "template_partials",
]

MIDDLEWARE = [
    "dashboard.health.healthz",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "dashboard.access.guards.LoginRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "dashboard.templatetags.watchkeeper",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # so there is no collectstatic step

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
        "form-action": [SELF],
    }
}

AUTH_USER_MODEL = "dashboard.User"
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "fleet"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]

_database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "watchkeeper.sqlite3"}
DATABASES = {"default": env.db_url() if env.str("DATABASE_URL", "") else _database}
if DATABASES["default"]["ENGINE"] == _database["ENGINE"]:
    DATABASES["default"]["CONN_MAX_AGE"] = None
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that turns into a write fails at once, instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
        "PRAGMA journal_size_limit=67108864",
    }

_redis = env.str("REDIS_URL", "")
CELERY_BROKER_URL = _redis or "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = {} if _redis else {"polling_interval": 0.1}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULER = "collectors.beat:DatabaseScheduler"
CELERY_TASK_IGNORE_RESULT = True
# Polls mostly wait for the network, and a cluster that hangs holds its thread.
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = env.int("WATCHKEEPER_WORKER_THREADS", 48)
CELERY_WORKER_PREFETCH_MULTIPLIER = 1 if _redis else 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "dashboard.terminal.LogFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "collectors": {"level": env.str("WATCHKEEPER_LOG_LEVEL", "INFO").upper()},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
