"""These modules decode one config, and know the kubelet's fields, defaults and feature gates."""
