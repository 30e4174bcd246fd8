"""From a manifest to the settings that a kubelet would run with."""
