"""These settings send the log to standard error, with the text from clusters escaped."""

from dashboard.config.environment import env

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
        # Apprise's lines may hold parts of a destination's URL, which is a secret.
        "apprise": {"propagate": False},
        "collectors": {"level": env.str("WATCHKEEPER_LOG_LEVEL", "INFO").upper()},
        "dashboard": {"level": "INFO"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
