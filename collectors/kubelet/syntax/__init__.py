"""These modules read and write small values, such as quantities and durations."""
