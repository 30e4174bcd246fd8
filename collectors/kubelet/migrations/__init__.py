"""These migrations make the kubelet subject's tables."""
