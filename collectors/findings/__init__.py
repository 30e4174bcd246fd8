"""This package stores the answers: each cluster's assessments, and a finding for each problem."""
