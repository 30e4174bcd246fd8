"""This subject watches collection itself: each cluster's version, and its failing sources."""
