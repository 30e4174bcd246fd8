"""Configuring clusters in the admin, and showing how their sources are doing."""
