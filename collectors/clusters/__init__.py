"""Clusters, their sources, and how far the data from those sources can be trusted."""
