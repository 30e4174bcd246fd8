"""The list of what needs attention, across all clusters and subjects."""
