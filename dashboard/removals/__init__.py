"""These are the pages, downloads, route and metrics about removed APIs."""
