"""Background work: the rows that schedule it, and the processes that run it."""
