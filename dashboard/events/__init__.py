"""The event explorer."""
