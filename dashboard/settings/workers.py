"""These settings configure Celery. Its broker is Redis if REDIS_URL is set, and else in memory."""

import ssl
from typing import Any

from dashboard.config.environment import env

_REDIS_URL = env.str("REDIS_URL", "").strip()
_TIMEOUTS = {"socket_connect_timeout": 5, "socket_timeout": 30, "socket_keepalive": True}


def _transport_options() -> dict[str, Any]:
    if not _REDIS_URL:
        return {"polling_interval": 0.1}
    if not _REDIS_URL.startswith("sentinel://"):
        return _TIMEOUTS
    # The password in the URL is the master's. The sentinels may have one of their own.
    password = env.str("WATCHKEEPER_REDIS_SENTINEL_PASSWORD", "").strip() or None
    return {
        **_TIMEOUTS,
        "master_name": env.str("WATCHKEEPER_REDIS_MASTER", "").strip() or "mymaster",
        "sentinel_kwargs": {**_TIMEOUTS, "password": password},
    }


CELERY_BROKER_URL = _REDIS_URL or "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = _transport_options()
if _REDIS_URL.startswith("rediss://"):
    # Celery would accept any certificate. Any ssl_ parameter in the URL replaces this setting.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "watchkeeper"  # so that another Celery app can share the Redis
CELERY_TASK_IGNORE_RESULT = True
CELERY_BEAT_SCHEDULER = "collectors.jobs.beat:DatabaseScheduler"
# Polls mostly wait for the network, and a cluster that hangs holds its thread.
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = env.int("WATCHKEEPER_WORKER_THREADS", 48)
CELERY_WORKER_PREFETCH_MULTIPLIER = 1 if _REDIS_URL else 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
# Celery would otherwise close the database after each job, and opening SQLite costs milliseconds.
CELERY_DB_REUSE_MAX = 1000
