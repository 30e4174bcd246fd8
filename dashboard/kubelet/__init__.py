"""These pages show the kubelet findings and the pools, and check a pasted config."""
