"""These migrations make the tables of stored objects."""
