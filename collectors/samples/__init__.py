"""A generated fleet to look around in. It is written as files, and read by `ingest`."""
