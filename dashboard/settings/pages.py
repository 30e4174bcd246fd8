"""These settings say how a request reaches a view, and where templates and static files are."""

from importlib.metadata import distribution
from pathlib import Path

# A wheel has templates/ and static/ inside the package, and a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parents[1]
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
# ninja isn't an installed app, as every command would then wait for it to be imported.
NINJA_FOLDER = Path(str(distribution("django-ninja").locate_file("ninja")))

ROOT_URLCONF = "dashboard.urls"
CSRF_FAILURE_VIEW = "dashboard.errors.views.csrf_failure"
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

MIDDLEWARE = [
    "dashboard.monitoring.health.healthz",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "dashboard.web.fragments.never_cache_fragments",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "dashboard.access.guards.LoginRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "dashboard.errors.views.explain_wrong_method",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates", NINJA_FOLDER / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "libraries": {"timeline": "dashboard.timeline.tags"},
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
