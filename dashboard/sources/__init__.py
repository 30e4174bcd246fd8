"""The metrics about each cluster's sources."""
