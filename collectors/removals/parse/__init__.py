"""These modules parse each source of evidence into typed records. None uses the database."""
