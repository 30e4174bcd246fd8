"""These are the routes about polling, by their paths under /api/v1/."""

from dashboard.sources.api import gaps, polls

ROUTERS = {"gaps": gaps.router, "clusters/{slug:name}/poll": polls.router}
