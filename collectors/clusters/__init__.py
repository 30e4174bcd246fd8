"""Clusters, their credentials, the API client and the polling of their sources."""
