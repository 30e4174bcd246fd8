"""How Watchkeeper and the fleet are doing: probes, metrics and the banner."""
