"""What the settings are built from: the environment, the data folder and the log format."""
