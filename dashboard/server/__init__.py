"""This package is what `serve` runs: the web server, and the embedded worker's supervisor."""
