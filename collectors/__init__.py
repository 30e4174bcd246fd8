"""Brings data in from clusters and files, and owns the models. Knows nothing about pages."""
