"""A digest sums up a day or a week in one message."""
