"""This package defines what a subject is, keeps the registry of them, and runs their retention."""
