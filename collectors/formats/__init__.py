"""Decoders for JSON, YAML, times and version numbers, and formatters for sentences."""
