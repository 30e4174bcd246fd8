"""This package holds the `watchkeeper` commands, and the parts that they share."""
