"""This package makes the auditor's report: how long each policy was compliant in a period."""
