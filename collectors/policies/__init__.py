"""This package collects policy compliance, keeps its history, and explains why it churns."""
