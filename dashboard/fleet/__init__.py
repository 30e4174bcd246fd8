"""This package shows the fleet and each cluster, across all subjects."""
