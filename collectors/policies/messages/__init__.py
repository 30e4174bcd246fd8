"""What a compliance message says, apart from how it happens to be worded."""
