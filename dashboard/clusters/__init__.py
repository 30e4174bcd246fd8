"""This package configures clusters in the admin, and shows the state of their sources."""
