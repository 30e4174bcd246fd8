"""This package makes a cluster of each ManagedCluster on an ACM or OCM hub."""
