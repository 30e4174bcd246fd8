"""These are the routes about events, by their paths under /api/v1/."""

from dashboard.events.api import events, histogram, patterns

ROUTERS = {
    "events": events.router,
    "events/patterns": patterns.router,
    "events/histogram": histogram.router,
}
