"""Merging evidence into the database. Order and repetition never change the result."""
