"""Each of these modules holds a table of rules on one topic."""
