"""This subject works out what KubeletConfigs do to each pool, and what is wrong with them."""
