"""These are the pages, the report, the route and the metrics of the upgrade checklist."""
