"""The client for a cluster's API server: credentials, requests, polls and watches."""
