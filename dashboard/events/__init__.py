"""This package holds the event explorer, the stories of objects and the events API."""
