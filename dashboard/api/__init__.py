"""This package joins the subjects' routers into the JSON API at /api/v1/."""
