"""This package checks the objects that a policy would apply, by the release of each cluster.

The rules are other subjects', and are reached only through `manifests.checkers`.
"""
