"""This package explains each failed request, so that nobody gets a bare error page."""
