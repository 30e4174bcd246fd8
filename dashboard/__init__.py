"""This package is what people use: the pages, the JSON API, the admin and the commands."""
