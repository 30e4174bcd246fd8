"""Manifests as people write them, with their lines, and the findings that checks make on them."""
