"""This package shows changes: on one time axis, before a moment, and through the API."""
