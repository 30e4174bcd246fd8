"""A rule on findings notes each change as a notice, and soon tells all that waits at once."""
