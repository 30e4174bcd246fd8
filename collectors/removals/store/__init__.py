"""These modules store and load evidence. Neither order nor repetition changes what is stored."""
