"""This package tells how Watchkeeper is doing, through a probe, metrics and a banner."""
