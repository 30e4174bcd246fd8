"""This package is what people see: pages, the JSON API, the admin and the commands."""
