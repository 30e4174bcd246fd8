"""These are the routes about policies, by their paths under /api/v1/."""

from dashboard.policies.api import episodes, history, report, templates

ROUTERS = {
    "policies": templates.router,
    "policies/history": history.router,
    "policies/episodes": episodes.router,
    "policies/report": report.router,
}
