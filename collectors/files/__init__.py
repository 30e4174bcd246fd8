"""This package reads archives and dumps, and hands their objects to the subjects by kind."""
