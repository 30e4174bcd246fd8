"""This package holds clusters, their sources, and the rule for how far their data is trusted."""
