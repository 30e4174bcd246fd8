"""This package works out what a compliance message says, apart from how it is worded."""
