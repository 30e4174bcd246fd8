"""This package serves the table of policies, a policy's history, and message comparisons."""
