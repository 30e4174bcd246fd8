"""This subject finds who still uses an API that an upgrade removes, and gives a verdict."""
