"""This package finds the files of a repository, and what charts and kustomizations make of them."""
