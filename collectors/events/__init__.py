"""Events: put in order, counted exactly, and kept after the cluster has forgotten them."""
