"""Compliance churn: the table, a policy's history, and the comparison of two messages."""
