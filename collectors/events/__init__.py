"""This package collects Kubernetes events, and stores them for longer than a cluster does."""
