"""These are the routes about removed APIs, by their paths under /api/v1/."""

from dashboard.removals.api import callers, readiness

ROUTERS = {"readiness": readiness.router, "callers": callers.router}
