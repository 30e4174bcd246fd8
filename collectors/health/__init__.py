"""This subject says whether a cluster is well, and records how its parts change."""
