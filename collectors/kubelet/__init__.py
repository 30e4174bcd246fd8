"""KubeletConfigs: what they come to on each pool, and what is wrong with them."""
