"""These modules read and write small values: quantities, durations, labels and selectors."""
