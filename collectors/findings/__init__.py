"""Stored answers: an assessment for each cluster and subject, and a finding for each problem."""
