"""This package talks to a cluster's API server: credentials, requests, polls and watches."""
