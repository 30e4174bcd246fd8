"""The rules, a table to a module."""
