"""This package generates a fleet to look around in, as files that `ingest` then reads."""
