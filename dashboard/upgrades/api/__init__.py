"""These are the routes about upgrades, by their paths under /api/v1/."""

from dashboard.upgrades.api import preflight, waivers

ROUTERS = {"preflight": preflight.router, "waivers": waivers.router}
