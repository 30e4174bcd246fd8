"""Settings, from the environment. docs/reference.md lists them. Importing writes nothing."""

from datetime import timedelta
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import django_stubs_ext
import environ
from csp.constants import NONE, SELF
from django.http.request import split_domain_port

from collectors.policies import episodes
from dashboard.config import datafolder, environment

django_stubs_ext.monkeypatch()  # lets ModelAdmin and the like take type arguments
env = environ.Env()

# A wheel has templates/ and static/ inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
_COLLECTORS = _PACKAGE.parent / "collectors"
# ninja isn't an installed app, as every command would then wait for it to be imported.
NINJA_FOLDER = Path(str(distribution("django-ninja").locate_file("ninja")))

DATA_DIR = datafolder.path()
SECRET_KEY = env.str("WATCHKEEPER_SECRET_KEY", "") or datafolder.secret_key()
ENCRYPTION_KEYS = environment.items("WATCHKEEPER_ENCRYPTION_KEYS")
ENCRYPTION_KEY_FILE = DATA_DIR / "encryption.key"
ADMIN_PASSWORD = env.str("WATCHKEEPER_ADMIN_PASSWORD", "")
DECLARED_KUBECONFIG = env.str("WATCHKEEPER_KUBECONFIG", "")
SERVICE_ACCOUNT_DIR = Path("/var/run/secrets/kubernetes.io/serviceaccount")
POLL_SECONDS = env.int("WATCHKEEPER_POLL_SECONDS", 120)
MAX_EVENTS = env.int("WATCHKEEPER_MAX_EVENTS", 5_000_000)
LOOK_BACK = timedelta(days=env.float("WATCHKEEPER_LOOK_BACK_DAYS", 7))
MIN_COVERAGE = timedelta(hours=env.float("WATCHKEEPER_MIN_COVERAGE_HOURS", 20))
EPISODE_THRESHOLDS = episodes.thresholds_from(env.ENVIRON)

UPLOAD_DIR = Path(env.str("WATCHKEEPER_UPLOADS", "") or DATA_DIR / "uploads")
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

DEBUG = False
ROOT_URLCONF = "dashboard.urls"
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

ALLOWED_HOSTS = environment.items("WATCHKEEPER_ALLOWED_HOSTS", ".localhost,127.0.0.1,[::1]")
if URL := environment.origin("WATCHKEEPER_URL"):
    ALLOWED_HOSTS.append(split_domain_port(URL.netloc)[0])
    CSRF_TRUSTED_ORIGINS = [f"{URL.scheme}://{URL.netloc}"]
if URL and URL.scheme == "https":  # `serve` speaks plain HTTP, so a proxy ends TLS
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^metrics$"]  # Prometheus calls the pod, not the proxy
    SECURE_HSTS_SECONDS = 31_536_000
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # HSTS preloading is for a domain's owner to choose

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

MIDDLEWARE = [
    "dashboard.monitoring.health.healthz",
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
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates", NINJA_FOLDER / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "dashboard.templatetags.evidence",
                "dashboard.templatetags.watchkeeper",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dashboard.monitoring.banner.heartbeat",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static", NINJA_FOLDER / "static"]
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
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]

# The address is the peer's, as a forwarded one can be made up. Behind a proxy, the name decides.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True  # nothing would prune it
AXES_ENABLE_ADMIN = False  # it would list logs that aren't kept; admin.py adds the attempts
AXES_LOCKOUT_TEMPLATE = "access/locked.html"
AXES_SENSITIVE_PARAMETERS: list[str] = []  # the log says who was locked out; never a password

OIDC_ISSUER, OIDC_CLIENT_ID = environment.oidc_client()
OIDC_CLIENT_SECRET = env.str("WATCHKEEPER_OIDC_CLIENT_SECRET", "").strip()
OIDC_SCOPES = environment.items("WATCHKEEPER_OIDC_SCOPES", "profile,email")
OIDC_GROUPS_CLAIM = env.str("WATCHKEEPER_OIDC_GROUPS_CLAIM", "") or "groups"
OIDC_ADMIN_GROUPS = environment.items("WATCHKEEPER_OIDC_ADMIN_GROUPS")
OIDC_ALLOWED_GROUPS = environment.items("WATCHKEEPER_OIDC_ALLOWED_GROUPS")

_database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "watchkeeper.sqlite3"}
_database_url = environment.database_url()
DATABASES: dict[str, Any] = {
    "default": env.db_url_config(_database_url) if _database_url else _database
}
DATABASES["default"].update(CONN_MAX_AGE=None, CONN_HEALTH_CHECKS=True)
if DATABASES["default"]["ENGINE"] == _database["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that turns into a write fails at once, instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
        "PRAGMA journal_size_limit=67108864; PRAGMA wal_autocheckpoint=10000;"
        # A connection may cache 64 MiB, and a process's connections about 96 MiB together.
        "PRAGMA cache_size=-65536; PRAGMA soft_heap_limit=100000000;"
        # Or a statement of many rows would write its own journal to a temporary file.
        "PRAGMA temp_store=MEMORY",
    }
else:
    # Without these, a server that vanishes in a failover holds threads for many minutes.
    _patience = {"connect_timeout": 5, "keepalives_idle": 30, "tcp_user_timeout": 30_000}
    DATABASES["default"]["OPTIONS"] = {**_patience, **DATABASES["default"].get("OPTIONS", {})}

_redis = env.str("REDIS_URL", "").strip()
CELERY_BROKER_URL = _redis or "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"socket_connect_timeout": 5, "socket_timeout": 30, "socket_keepalive": True}
    if _redis
    else {"polling_interval": 0.1}
)
CELERY_TASK_DEFAULT_QUEUE = "watchkeeper"  # so that another Celery app can share the Redis
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULER = "collectors.jobs.beat:DatabaseScheduler"
CELERY_TASK_IGNORE_RESULT = True
# Polls mostly wait for the network, and a cluster that hangs holds its thread.
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = env.int("WATCHKEEPER_WORKER_THREADS", 48)
CELERY_WORKER_PREFETCH_MULTIPLIER = 1 if _redis else 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "dashboard.config.terminal.LogFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "collectors": {"level": env.str("WATCHKEEPER_LOG_LEVEL", "INFO").upper()},
        "dashboard": {"level": "INFO"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
