"""This package holds the rows that schedule background work, and the processes that run it."""
