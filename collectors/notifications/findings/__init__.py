"""A rule on findings records each change as a notice, and sends those that wait as one message."""
