"""Collects policy compliance, keeps its history, and explains why it churns."""
