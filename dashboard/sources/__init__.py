"""This package reports each cluster's sources to Prometheus."""
