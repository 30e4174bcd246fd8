"""This package measures the figures in docs/performance.md. `make bench` runs it."""
