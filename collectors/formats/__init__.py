"""This package decodes JSON, YAML, times, versions and labels, and formats counts and times."""
