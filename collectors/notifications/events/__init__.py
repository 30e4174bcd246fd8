"""A rule on events sends each pattern that its query finds, and then mutes it for a time."""
