"""This package decides who may sign in, and what they may do."""
