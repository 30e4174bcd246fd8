"""This package decodes JSON, YAML, times, versions and labels, and words counts and times."""
