"""The settings are built with these modules, which read the environment and the data folder."""
