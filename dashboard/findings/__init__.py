"""This package lists what needs attention, across all clusters and subjects."""
