"""This package decodes JSON, YAML, times and versions, and formats counts and durations."""
