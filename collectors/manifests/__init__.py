"""This package reads manifests with their line numbers, and defines the reports of checks."""
