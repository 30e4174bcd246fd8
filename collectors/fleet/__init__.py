"""This package reads a fleet file, and makes the database match it."""
